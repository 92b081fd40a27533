package bridge

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/basisd/basisd/internal/tools/keeper"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// maxTools bounds a server's tools, and its pages of them.
const maxTools = 2000

// list fetches every page of the server's tools, and offers them.
func (c *Client) list(ctx context.Context, conn *connection, offer keeper.Offer) error {
	var definitions []json.RawMessage
	for params, pages := (map[string]any{}), 0; ; pages++ {
		raw, err := conn.request(ctx, mcp.MethodToolsList, params, nil, nil)
		if err != nil {
			return fmt.Errorf("listing its tools: %w", err)
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(raw, &page); err != nil {
			return fmt.Errorf("its list of tools is malformed: %w", err)
		}
		definitions = append(definitions, page.Tools...)
		if max(len(definitions), pages) > maxTools {
			return fmt.Errorf("its list goes past the limit of %d tools", maxTools)
		}
		if page.NextCursor == "" {
			break
		}
		params = map[string]any{"cursor": page.NextCursor}
	}

	var tools []tool.Tool
	schemas := map[string]string{}
	for _, r := range c.toolsOf(definitions) {
		tools, schemas[r.spec.Name] = append(tools, r), string(r.spec.InputSchema)
	}
	conn.schemas.Store(&schemas)
	return offer(tools)
}
