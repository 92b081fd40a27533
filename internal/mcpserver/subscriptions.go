package mcpserver

import (
	"context"

	"github.com/basisd/basisd/internal/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

// forward sends what mcp-go queues. Since the revision of 2026-07-28, a change
// goes once to each open subscription, and carries that subscription's id.
func (c *stdioConn) forward(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-c.notifications:
			switch {
			case n.Method == mcp.MethodNotificationSubscriptionsAcknowledged:
				c.subscribe(n.Params.Meta)
				c.send(n)
			case c.ProtocolVersion() != "":
				c.send(n)
			default:
				for _, n.Params.Meta = range c.subscriptions() {
					c.send(n)
				}
			}
		}
	}
}

func (c *stdioConn) subscribe(meta map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.requests[string(rawjson.Must(meta[mcp.MetaKeySubscriptionID]))]; r != nil {
		r.subscription = meta
	}
}

func (c *stdioConn) subscriptions() (open []map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.requests {
		if r.subscription != nil && !r.withdrawn {
			open = append(open, r.subscription)
		}
	}
	return open
}
