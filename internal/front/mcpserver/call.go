package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// callResult has a result's content as the tool gave it, which mcp-go's own type would encode anew.
type callResult struct {
	mcp.Result
	Content    []any           `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
}

type progress struct {
	Token   json.RawMessage `json:"progressToken"`
	Done    float64         `json:"progress"`
	Total   float64         `json:"total,omitempty"`
	Message string          `json:"message,omitempty"`
}

func (c *conn) callTool(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	return c.call(ctx, r, bridge.Call{Tool: r.params.Name, Input: r.params.Arguments}, r.toolResult)
}

// shaper makes a request's answer of what its call has returned.
type shaper func(tool.Result, error) (mcp.ResultMetadata, error)

// call takes a tool's call, a read or a server's prompt through the workspace.
func (c *conn) call(ctx context.Context, r request, what bridge.Call, shape shaper) (mcp.ResultMetadata, error) {
	call := host.Request{Tool: what.Tool, Input: what.Input, Agent: r.client.agent()}
	if token := r.params.Meta.ProgressToken; token != nil && string(token) != "null" {
		call.OnProgress = func(p tool.Progress) {
			r.send.notify("notifications/progress", progress{token, p.Done, max(p.Total, 0), p.Message})
		}
	}
	switch {
	case r.client.Elicitation == nil:
	case !r.modern():
		ask := func(ctx context.Context, q question) (json.RawMessage, error) { return c.ask(ctx, q, r.send) }
		ctx = c.withQuestions(ctx, r, &call, ask)
	case !c.server.NoRounds:
		return c.callInRounds(ctx, r, call, shape)
	}
	result, err := c.run(ctx, r, call)
	if c.server.OnResult != nil {
		result = c.server.OnResult(ctx, result)
	}
	return shape(result, err)
}

// toolResult leaves only an unknown tool as an error. A denial is a result, which the model can read and act on.
func (r request) toolResult(result tool.Result, err error) (mcp.ResultMetadata, error) {
	if host.OutcomeOf(result, err) == host.Unknown {
		return nil, err
	} else if err != nil {
		result = tool.Errorf("%v", err)
	}
	if len(result.Structured) > 0 && !r.modern() && jsontext.Value(result.Structured).Kind() != '{' { // only the newest revision allows it
		if text := (tool.Result{Content: result.Content}).Text(); text != result.Text() {
			result.Content = append(slices.Clip(result.Content), tool.Text(string(result.Structured)).Content...)
		}
		result.Structured = nil
	}
	return &callResult{mcp.Result{Meta: metaOf(result.Meta)}, result.Blocks(), result.Structured, result.IsError}, nil
}

// metaOf keeps an object's values as they are.
func metaOf(object json.RawMessage) *mcp.Meta {
	if object == nil {
		return nil
	}
	members, _ := rawjson.LeadingMembers(object)
	return &mcp.Meta{AdditionalFields: members.With(nil)}
}

// readError is the JSON-RPC error for a read or a prompt that has failed, since those have no result that says so.
func readError(result tool.Result, err error) error {
	switch host.OutcomeOf(result, err) {
	case host.OK:
		return nil
	case host.Unknown, host.Invalid:
		return err
	case host.Failed:
		return coded{cmp.Or(bridge.CodeOf(result), mcp.INTERNAL_ERROR), errors.New(result.Text())}
	}
	return coded{mcp.INTERNAL_ERROR, err}
}
