package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// remote is one of a server's tools. It outlasts the connections behind it.
type remote struct {
	client *Client
	name   string // as the server knows it
	spec   tool.Spec
	schema *tool.Schema
}

func (r *remote) Spec() tool.Spec { return r.spec }

// Original returns the name that the tool would have, had nothing in it to change. Hooks match that too.
func (r *remote) Original() string { return NamePrefix + r.client.server.Name + "__" + r.name }

// Schema returns as much of the input schema as can be enforced.
func (r *remote) Schema() *tool.Schema { return r.schema }

func (r *remote) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	timeout := r.client.server.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, child.TimeoutError(timeout))
	defer cancel()
	unchanged := func(conn *connection) bool { return (*conn.schemas.Load())[r.spec.Name] == string(r.spec.InputSchema) }
	return r.client.Call(ctx, unchanged, func(conn *connection) (tool.Result, error) { return r.call(ctx, conn, call) })
}

func (r *remote) call(ctx context.Context, conn *connection, call tool.Call) (tool.Result, error) {
	params := map[string]any{"name": r.name, "arguments": call.Input}
	var header http.Header
	if mcp.IsModernProtocol(conn.version) {
		header = withHeaders(nil, mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: r.spec.InputSchema}, rawjson.Must(params)))
	}
	raw, err := conn.request(ctx, mcp.MethodToolsCall, params, header, call.OnProgress)
	_, refused := errors.AsType[refusal](err)
	_, overdue := errors.AsType[child.TimeoutError](err)
	switch {
	case err == nil:
		return resultOf(raw)
	case refused:
		return tool.Errorf("%s: %v", r.client.Program(), err), nil
	case overdue: // not on a cancellation: a server that does one thing at a time may only be busy
		go conn.checkAlive()
	case ctx.Err() == nil:
		conn.checkAlive() // now, so that the next call waits for a new connection
	}
	return tool.Result{}, err
}

func resultOf(raw json.RawMessage) (tool.Result, error) {
	var wire struct {
		Content    []tool.Content  `json:"content"`
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool            `json:"isError"`
		Type       mcp.ResultType  `json:"resultType"`
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return tool.Result{}, fmt.Errorf("its result is malformed: %w", err)
	}
	if wire.Type == mcp.ResultTypeInputRequired {
		return tool.Result{}, errors.New("it asked the client for more input, which is not bridged")
	}
	result := tool.Result{Content: wire.Content, IsError: wire.IsError}
	if rawjson.IsObject(wire.Structured) {
		result.Structured = wire.Structured
	} else if len(wire.Structured) > 0 && string(wire.Structured) != "null" && len(result.Content) == 0 {
		result.Content = tool.Text(string(wire.Structured)).Content
	}
	return result, nil
}
