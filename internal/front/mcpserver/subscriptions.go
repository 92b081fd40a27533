package mcpserver

import (
	"context"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

// forward sends what mcp-go queues. Since the revision of 2026-07-28, a change
// goes once to each subscription that asked for its kind, and carries that subscription's id.
func (c *stdioConn) forward(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-c.notifications:
			switch {
			case n.Method == mcp.MethodNotificationSubscriptionsAcknowledged:
				c.subscribe(n.Params)
				c.send(n)
			case c.ProtocolVersion() != "":
				c.send(n)
			default:
				for _, n.Params.Meta = range c.subscriptions(n.Method) {
					c.send(n)
				}
			}
		}
	}
}

func (c *stdioConn) subscribe(ack mcp.NotificationParams) {
	filter, _ := ack.AdditionalFields["notifications"].(mcp.SubscriptionFilter)
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.requests[string(rawjson.Must(ack.Meta[mcp.MetaKeySubscriptionID]))]; r != nil {
		r.subscription = ack.Meta
		r.wants = map[string]bool{
			mcp.MethodNotificationToolsListChanged:   filter.ToolsListChanged,
			mcp.MethodNotificationPromptsListChanged: filter.PromptsListChanged,
		}
	}
}

func (c *stdioConn) subscriptions(method string) (open []map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.requests {
		if r.wants[method] && !r.withdrawn {
			open = append(open, r.subscription)
		}
	}
	return open
}
