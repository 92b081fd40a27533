package mcpserver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// onlyListWait is how long slow plugins and servers can hold up a client that lists tools only once. Codex gives a server 30 seconds.
const onlyListWait = 20 * time.Second

func (s *Server) tools(ctx context.Context) []mcp.Tool {
	var wait time.Duration // none for a slow plugin: clients are notified when it is ready
	if a := agents.Find(ctx.Value(agentKey{}).(string)); a != nil && a.ListsOnce {
		wait = onlyListWait
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	listed := []mcp.Tool{}
	for _, info := range s.workspace.Tools(ctx) {
		listed = append(listed, wireTool(info.Spec))
	}
	return listed
}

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
