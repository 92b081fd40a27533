package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/keeper"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// listing is one of the lists that a server has.
type listing struct {
	method mcp.MCPMethod
	key    string // of its items in a page
	id     string // the member that names an item
	limit  int    // on its items, and on its pages
}

var (
	toolList     = listing{mcp.MethodToolsList, "tools", "name", 2000}
	promptList   = listing{mcp.MethodPromptsList, "prompts", "name", 2000}
	resourceList = listing{mcp.MethodResourcesList, "resources", "uri", 10_000}
	templateList = listing{mcp.MethodResourcesTemplatesList, "resourceTemplates", "uriTemplate", 2000}
)

// pages fetches every page of a list. With an error, it returns the items that it has.
func (conn *connection) pages(ctx context.Context, l listing) (items []json.RawMessage, _ error) {
	var first json.RawMessage
	for params, cursor, pages, size := noParams, "", 1, 0; ; pages++ {
		raw, err := conn.request(ctx, &exchange{method: l.method}, params)
		if err != nil {
			return items, fmt.Errorf("listing its %s: %w", l.key, err)
		}
		var more []json.RawMessage
		page, _ := rawjson.LeadingMembers(raw)
		if page.Has(l.key) && decode(page[l.key], &more) != nil {
			return items, fmt.Errorf("its list of %s is malformed", l.key)
		}
		// An empty cursor is one under the newest revision. A server that means the end by it gives the first page again.
		if pages == 1 {
			first = page[l.key]
		} else if cursor == "" && bytes.Equal(page[l.key], first) {
			return items, nil
		}
		if items, size = append(items, more...), size+len(raw); max(len(items), pages) > l.limit || size > maxMessage {
			const format = "its list goes past the limit of %d %s, or %d MiB"
			return items[:min(len(items), l.limit)], fmt.Errorf(format, l.limit, l.key, maxMessage>>20)
		}
		if cursor = page.Text("nextCursor"); !page.Has("nextCursor") || cursor == "" && !conn.modern() {
			return items, nil
		}
		params = rawjson.With(noParams, "cursor", rawjson.Must(cursor))
	}
}

// list offers the server's tools, and the calls by which its resources and prompts are read.
func (c *Client) list(ctx context.Context, conn *connection, offer keeper.Offer) (err error) {
	var definitions []json.RawMessage
	if conn.greeting.Capabilities.Tools != nil {
		if definitions, err = conn.pages(ctx, toolList); err != nil {
			return err
		}
	}
	return c.offerUnderPin(func() error { return c.offerListed(conn, definitions, offer) })
}

func (c *Client) offerListed(conn *connection, definitions []json.RawMessage, offer keeper.Offer) error {
	var tools []tool.Tool
	schemas := map[string]string{}
	for _, r := range c.toolsOf(definitions) {
		tools, schemas[r.spec.Name] = append(tools, r), string(r.spec.InputSchema)
	}
	conn.mu.Lock()
	conn.schemas = schemas
	conn.mu.Unlock()
	for _, m := range methods {
		if m.offeredBy(&conn.greeting) && c.choice.wants(strings.Replace(m.name, listResources, readResource, 1)) { // one name chooses both
			tools = append(tools, &reader{m, c})
		}
	}
	return offer(tools)
}

// follow lists the tools again whenever the server says that they have changed.
func (c *Client) follow(conn *connection, offer keeper.Offer) {
	const rest = 100 * time.Millisecond // against a server that says so without end
	for {
		select {
		case <-conn.Done():
			return
		case <-conn.changed:
		}
		ctx, cancel := context.WithTimeoutCause(conn.life, startTimeout, child.TimeoutError(startTimeout))
		if err := c.list(ctx, conn, offer); err != nil {
			conn.lose(fmt.Errorf("could not list its tools again (%w)", err))
		}
		cancel()
		sleep(conn.life, rest)
	}
}

// othersChanged is for when a change in the server's resources or prompts may have gone unheard.
func (conn *connection) othersChanged() {
	conn.server.listChanged(readResource)
	conn.server.listChanged(getPrompt)
}
