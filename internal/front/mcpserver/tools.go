package mcpserver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// onlyListWait is how long slow plugins and servers can hold up a client that lists tools only once. Codex gives a server 30 seconds.
const onlyListWait = 20 * time.Second

// forList returns a context that ends when a list should wait no longer for what is still starting.
func (r request) forList(ctx context.Context) (context.Context, context.CancelFunc) {
	var wait time.Duration // none for a slow plugin: clients are notified when it is ready
	if a := agents.Find(r.client.agent()); a != nil && a.ListsOnce {
		wait = onlyListWait
	}
	return context.WithTimeout(ctx, wait)
}

func (s *Server) tools(ctx context.Context, r request) []mcp.Tool {
	ctx, cancel := r.forList(ctx)
	defer cancel()
	listed := []mcp.Tool{}
	for _, info := range s.workspace.Tools(ctx) {
		if schema, _ := rawjson.LeadingMembers(info.OutputSchema); info.MCP != nil && !r.modern() && schema.Text("type") != "object" {
			info.OutputSchema = nil // only the newest revision allows it
		}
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
		Title       string             `json:"title"`
		Annotations mcp.ToolAnnotation `json:"annotations"`
		Icons       []mcp.Icon         `json:"icons"`
		Meta        json.RawMessage    `json:"_meta"`
	}
	if json.Unmarshal(spec.MCP, &own) != nil {
		return t // a client would refuse the whole list over it
	}
	t.Title, t.Annotations, t.Icons, t.Meta = own.Title, own.Annotations, own.Icons, metaOf(own.Meta)
	return t
}
