package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/host"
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

func (c *conn) call(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	call := host.Request{Tool: r.params.Name, Input: r.params.Arguments, Agent: r.client.agent()}
	if token := r.params.Meta.ProgressToken; token != nil && string(token) != "null" {
		call.OnProgress = func(p tool.Progress) {
			r.send.notify("notifications/progress", progress{token, p.Done, max(p.Total, 0), p.Message})
		}
	}
	switch {
	case c.server.NoQuestions || !r.client.showsForms():
	case r.modern():
		return c.server.callInRounds(ctx, c.asCaller(r), call, r.params)
	default:
		call.Approver = func(ctx context.Context, a host.Approval) (bool, error) { return c.ask(ctx, a, r.send) }
	}
	result, err := c.asCaller(r)(ctx, call)
	if c.server.OnResult != nil {
		result = c.server.OnResult(ctx, result)
	}
	return resultOf(result, err)
}

// resultOf leaves only an unknown tool as an error. A denial is a result, which the model can read and act on.
func resultOf(result tool.Result, err error) (mcp.ResultMetadata, error) {
	if host.OutcomeOf(result, err) == host.Unknown {
		return nil, err
	} else if err != nil {
		result = tool.Errorf("%v", err)
	}
	return &callResult{Content: result.Blocks(), Structured: result.Structured, IsError: result.IsError}, nil
}
