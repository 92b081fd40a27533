package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/plugins/sdk"
	"github.com/basisd/basisd/tool"
)

// largeOutput is a server's peak memory, over calls that each return the most that a program may print.
var largeOutput = benchmark{
	name:  "output",
	roles: map[string]func() error{"long-plugin": serveLongPlugin, "long-server": serveLongServer},
	measure: func(l *lab) (rows []row, err error) {
		if err := l.declareLongTools(); err != nil {
			return nil, err
		}
		for _, call := range longCalls {
			for _, route := range []string{"API", "MCP"} {
				one, oneErr := l.peakMiB(call, route, 1)
				eight, eightErr := l.peakMiB(call, route, 8)
				name := call.name + ", " + route
				if err := errors.Join(oneErr, eightErr); err != nil {
					return rows, fmt.Errorf("%s: %w", name, err)
				}
				rows = append(rows, row{name, one, 150, "MiB", call.target}, row{name + ", 8", eight, 600, "MiB", call.target})
			}
		}
		return rows, nil
	},
}

var (
	printText   = []string{"sh", "-c", fmt.Sprint("seq 9999999 | head -c ", tool.MaxOutput)}
	printBinary = []string{"head", "-c", fmt.Sprint(tool.MaxOutput), "/dev/urandom"}
)

type longCall struct {
	name, tool string
	input      object
	least      int64  // bytes in the reply
	says       string // near its start
	target     float64
}

const counting = `n2\` // of 1\n2\n3, however often that is escaped

var longCalls = []longCall{
	{"text", "execute", object{"argv": printText}, tool.MaxOutput, counting, 1},
	{"binary", "execute", object{"argv": printBinary}, 0, fmt.Sprint(tool.MaxOutput, " bytes that are not UTF-8"), 1},
	{"declared", "declared", object{}, tool.MaxOutput, counting, 1},
	{"plugin", "plugin", object{}, tool.MaxOutput, counting, 1},
	{"bridged", "mcp__long__once", object{}, tool.MaxOutput, counting, 1},
	{"twice", "mcp__long__twice", object{}, 2 * tool.MaxOutput, counting, 0}, // the allowances are for half of that
}

func longText(ctx context.Context) (string, error) {
	text, err := exec.CommandContext(ctx, printText[0], printText[1:]...).Output()
	return string(text), err
}

func serveLongPlugin() error { //nolint:unparam // every role has this signature
	sdk.Serve(sdk.Func("plugin", "Count.", func(ctx context.Context, _ sdk.Call, _ struct{}) (string, error) { return longText(ctx) }))
	return nil
}

// serveLongServer has a tool that repeats its text as structured data, as many servers' do.
func serveLongServer() error {
	s := server.NewMCPServer("long", "1")
	s.AddTool(mcp.NewTool("once"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := longText(ctx)
		return mcp.NewToolResultText(text), err
	})
	s.AddTool(mcp.NewTool("twice"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := longText(ctx)
		return mcp.NewToolResultStructured(object{"result": text}, text), err
	})
	return server.ServeStdio(s, server.WithWorkerPoolSize(callers))
}

// declareLongTools writes the operator's files, whose tools every session has.
func (l *lab) declareLongTools() error {
	dir := filepath.Join(l.home, ".config", "basis")
	err := os.MkdirAll(dir, 0o755)
	for name, content := range map[string]object{
		"tools.json":   {"schema": 1, "tools": object{"declared": object{"description": "Count.", "command": printText}}},
		"plugins.json": {"schema": 1, "plugins": object{"long": object{"command": []string{l.self, "long-plugin"}}}},
		"mcp.json":     {"mcpServers": object{"long": object{"command": l.self, "args": []string{"long-server"}}}},
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), rawjson.Must(content), 0o644))
	}
	return err
}

// peakMiB makes the calls on a new server.
func (l *lab) peakMiB(call longCall, route string, atOnce int) (float64, error) {
	server := l.basisd("serve", "--addr", "127.0.0.1:0", "--sandbox", "none")
	server.Env = append(server.Env, "BASIS_ADMIN_TOKEN="+modeltest.Key)
	address, err := l.listen(server)
	if err != nil {
		return 0, err
	}
	defer stop(server)
	tenant := fmt.Sprint("t", server.Process.Pid)
	_, tenantErr := post(fmt.Sprint(address, "v1/tenants"), fmt.Sprintf(`{"id": %q}`, tenant))
	sessions := fmt.Sprint(address, "v1/tenants/", tenant, "/sessions")
	made, sessionErr := post(sessions, "")
	if err := errors.Join(tenantErr, sessionErr); err != nil {
		return 0, err
	}
	errs := make([]error, atOnce)
	var calls sync.WaitGroup
	for i := range errs {
		calls.Go(func() { errs[i] = call.fetch(fmt.Sprint(sessions, "/", made["session_id"]), route) })
	}
	calls.Wait()
	peak, err := memoryKiB(server, "VmHWM")
	return peak / 1024, errors.Join(append(errs, err)...)
}

func (c longCall) send(session, route string) (*http.Response, error) {
	if route == "API" {
		return request(http.MethodPost, session+"/tools/"+c.tool, string(rawjson.Must(c.input)))
	}
	greeting, err := request(http.MethodPost, session+"/mcp", initializeRequest)
	if err != nil {
		return nil, err
	}
	defer greeting.Body.Close()
	params := object{"name": c.tool, "arguments": c.input, "_meta": object{"progressToken": 1}}
	message := rawjson.Must(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
	return request(http.MethodPost, session+"/mcp", string(message), "Mcp-Session-Id", greeting.Header.Get("Mcp-Session-Id"))
}

func (c longCall) fetch(session, route string) error {
	response, err := c.send(session, route)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	start, startErr := io.ReadAll(io.LimitReader(response.Body, 500))
	rest, err := io.Copy(io.Discard, response.Body)
	if size := int64(len(start)) + rest; response.StatusCode != http.StatusOK || size < c.least || !bytes.Contains(start, []byte(c.says)) {
		return fmt.Errorf("%s, with %d bytes: %s", response.Status, size, start)
	}
	return errors.Join(startErr, err)
}
