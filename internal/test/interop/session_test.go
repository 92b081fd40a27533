//go:build interop

package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// object is JSON as it was sent. A typed client would drop the members that it does not know.
type object = map[string]any

// session is a client that stays connected, which the inspector does not.
type session struct {
	transport transport.Interface
	lastID    atomic.Int64

	mu       sync.Mutex
	progress []object
}

func dial(t *testing.T, url string) *session {
	t.Helper()
	web, err := transport.NewStreamableHTTP(url)
	must(t, err)
	return greet(t, web)
}

// spawn starts a server on stdio.
func spawn(t *testing.T, cmd *exec.Cmd) *session {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		if err := cmd.Wait(); err != nil || t.Failed() {
			t.Errorf("%v ended with error %v, having said:\n%s", cmd, err, &stderr)
		}
	})
	return greet(t, transport.NewIO(stdout, stdin, nil))
}

func greet(t *testing.T, over transport.Interface) *session {
	t.Helper()
	s, c := &session{transport: over}, client.NewClient(over)
	t.Cleanup(func() { _ = c.Close() })
	c.OnNotification(func(n mcp.JSONRPCNotification) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if n.Method == "notifications/progress" {
			s.progress = append(s.progress, n.Params.AdditionalFields)
		}
	})
	must(t, c.Start(t.Context()))
	_, err := c.Initialize(t.Context(),
		mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: mcp.LATEST_LEGACY_PROTOCOL_VERSION}})
	must(t, err)
	return s
}

func (s *session) request(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	id := mcp.NewRequestId(fmt.Sprint("request-", s.lastID.Add(1)))
	response, err := s.transport.SendRequest(ctx,
		transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Method: method, Params: params})
	if err != nil {
		return err
	}
	if response.Error != nil {
		return response.Error.AsError()
	}
	return json.Unmarshal(response.Result, result)
}

// tools returns the server's definitions, by name.
func (s *session) tools(t *testing.T) map[string]object {
	t.Helper()
	var list struct{ Tools []object }
	must(t, s.request("tools/list", object{}, &list))
	tools := map[string]object{}
	for _, tool := range list.Tools {
		tools[tool["name"].(string)] = tool
	}
	return tools
}

// answer is a call's result, and the progress that came before it.
type answer struct {
	Result   object
	Progress []object
}

func (s *session) call(tool, input string) (a answer, err error) {
	params := object{"name": tool, "arguments": json.RawMessage(input), "_meta": object{"progressToken": "watching"}}
	err = s.request("tools/call", params, &a.Result)
	s.mu.Lock()
	defer s.mu.Unlock()
	a.Progress, s.progress = s.progress, nil
	return a, err
}
