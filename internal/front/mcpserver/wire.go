package mcpserver

import (
	"encoding/json"

	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

func wireTool(spec tool.Spec) mcp.Tool {
	t := mcp.NewToolWithRawSchema(spec.Name, spec.Description, spec.InputSchema)
	t.RawOutputSchema = spec.OutputSchema
	if spec.MCP == nil {
		t.Annotations.OpenWorldHint = new(spec.SideEffect == tool.External)
		if spec.SideEffect == tool.ReadOnly {
			t.Annotations.ReadOnlyHint = new(true)
		}
		return t
	}
	var own struct {
		Title       string                     `json:"title"`
		Annotations mcp.ToolAnnotation         `json:"annotations"`
		Icons       []mcp.Icon                 `json:"icons"`
		Meta        map[string]json.RawMessage `json:"_meta"`
	}
	if json.Unmarshal(spec.MCP, &own) != nil {
		return t // a client would refuse the whole list over it
	}
	t.Title, t.Annotations, t.Icons = own.Title, own.Annotations, own.Icons
	if own.Meta != nil {
		t.Meta = &mcp.Meta{AdditionalFields: map[string]any{}}
		for key, value := range own.Meta {
			t.Meta.AdditionalFields[key] = value
		}
	}
	return t
}

func wireResult(r tool.Result) *mcp.CallToolResult {
	out := &mcp.CallToolResult{Content: make([]mcp.Content, len(r.Content)), RawStructuredContent: r.Structured, IsError: r.IsError}
	for i, c := range r.Content {
		out.Content[i] = block{content: c}
	}
	return out
}

// block passes for one of mcp-go's kinds of content, and encodes as ours does.
type block struct {
	mcp.Content
	content tool.Content
}

func (b block) MarshalJSON() ([]byte, error) { return b.content.MarshalJSON() }

type response struct {
	Version string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id"`
	Result  *callResult              `json:"result,omitempty"`
	Error   *mcp.JSONRPCErrorDetails `json:"error,omitempty"`
}

type callResult struct {
	Content    []tool.Content  `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
}

func failure(id json.RawMessage, code int, message string) response {
	return response{Version: mcp.JSONRPC_VERSION, ID: id, Error: &mcp.JSONRPCErrorDetails{Code: code, Message: message}}
}
