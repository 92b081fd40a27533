package bridge

import (
	"context"
	"net/http"
	"slices"

	"github.com/basisd/basisd/tool"
	"github.com/go-json-experiment/json/jsontext"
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

func (r *remote) owner() *Client { return r.client }

func (r *remote) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	name, _ := jsontext.AppendQuote(nil, r.name) // which was decoded, and so is UTF-8
	params := slices.Concat([]byte(`{"name":`), name, []byte(`,"arguments":`), call.Input, []byte("}"))
	return r.client.use(ctx, r.unchangedOn, func(ctx context.Context, conn *connection) (tool.Result, error) {
		var header http.Header
		if conn.modern() {
			header = withHeaders(nil, mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: r.spec.InputSchema}, params))
		}
		o, err := conn.call(ctx, mcp.MethodToolsCall, params, header, call.OnProgress)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Content: o.Content, Structured: settled(o.Structured), IsError: o.IsError, Meta: o.meta()}, nil
	})
}

func (r *remote) unchangedOn(conn *connection) bool {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	return conn.schemas[r.spec.Name] == string(r.spec.InputSchema)
}
