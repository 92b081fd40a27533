//go:build interop

package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/test/testkit"
)

// object is JSON as it was sent. A typed client would drop the members that it does not know.
type object = map[string]any

// session is a client that stays connected, which the inspector does not.
type session struct {
	transport transport.Interface
	lastID    atomic.Int64
	greeting  *mcp.InitializeResult

	mu       sync.Mutex
	progress []object
	updated  []string // the URIs of resources
	asked    []object // the params of elicitations, each of which it accepts
}

func dial(t *testing.T, url string) *session {
	t.Helper()
	web, err := transport.NewStreamableHTTP(url, transport.WithHTTPLogger(slog.New(slog.DiscardHandler)),
		transport.WithContinuousListening()) //nolint:staticcheck // updates come only there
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
		switch n.Method {
		case "notifications/progress":
			s.progress = append(s.progress, n.Params.AdditionalFields)
		case "notifications/resources/updated":
			s.updated = append(s.updated, fmt.Sprint(n.Params.AdditionalFields["uri"]))
		}
	})
	must(t, c.Start(t.Context()))
	over.(transport.BidirectionalInterface).SetRequestHandler(s.accept)
	params := mcp.InitializeParams{ProtocolVersion: mcp.LATEST_LEGACY_PROTOCOL_VERSION}
	params.Capabilities.Elicitation = &mcp.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}
	var err error
	s.greeting, err = c.Initialize(t.Context(), mcp.InitializeRequest{Params: params})
	must(t, err)
	return s
}

func (s *session) accept(_ context.Context, r transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	params, _ := r.Params.(object)
	if s.asked = append(s.asked, params); params["mode"] == "url" {
		return transport.NewJSONRPCResultResponse(r.ID, []byte(`{"action":"accept"}`)), nil
	}
	return transport.NewJSONRPCResultResponse(r.ID, []byte(`{"action":"accept","content":{"name":"Ada","number":0.5}}`)), nil
}

func (s *session) awaitUpdate(t *testing.T, uri string) {
	t.Helper()
	testkit.Eventually(t, uri+" is said to have changed", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.Contains(s.updated, uri)
	})
}

// must makes a request that has to succeed.
func (s *session) must(t *testing.T, method string, params object) (result object) {
	t.Helper()
	must(t, s.request(method, params, &result))
	return result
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

// answer is a call's result, and the progress and the questions that came before it.
type answer struct {
	Result   object
	Progress []object
	Asked    []object
}

func (s *session) call(tool, input string) (a answer, err error) {
	params := object{"name": tool, "arguments": json.RawMessage(input), "_meta": object{"progressToken": "watching"}}
	err = s.request("tools/call", params, &a.Result)
	s.mu.Lock()
	defer s.mu.Unlock()
	a.Progress, a.Asked, s.progress, s.asked = s.progress, s.asked, nil, nil
	return a, err
}
