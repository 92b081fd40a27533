package mcpserver

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/tools/bridge"
)

// subscribe has a resource's updates added to the follower, until it unsubscribes or life ends.
func (f *follower) subscribe(ctx, life context.Context, uri string) error {
	stop, err := f.server.hub.Subscribe(ctx, uri, func(uri string) { f.add(notice{mcp.MethodNotificationResourceUpdated, "uri", uri}) })
	if err != nil {
		return err
	}
	life, end := context.WithCancel(life)
	context.AfterFunc(life, stop)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.subscriptions[uri] != nil:
		end()
	case f.subscriptions == nil:
		f.subscriptions = map[string]func(){uri: end}
	default:
		f.subscriptions[uri] = end
	}
	return nil
}

func (c *conn) subscribe(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	return &mcp.Result{}, c.changes.subscribe(ctx, c.open, r.params.URI)
}

func (c *conn) unsubscribe(_ context.Context, r request) (mcp.ResultMetadata, error) {
	f := c.changes
	f.mu.Lock()
	defer f.mu.Unlock()
	if end := f.subscriptions[r.params.URI]; end != nil {
		end()
		delete(f.subscriptions, r.params.URI)
	}
	return &mcp.Result{}, nil
}

// listen serves a modern client's subscription, which gets only what it asks for, and is told which of that it will get.
func (c *conn) listen(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	granted, f := r.params.Notifications, c.server.newFollower()
	if len(granted.ResourceSubscriptions) > bridge.MaxSubscriptions {
		return nil, fmt.Errorf("it asks for more than the limit of %d subscriptions", bridge.MaxSubscriptions)
	}
	resources, _ := c.server.hub.MayOffer()
	granted.ResourcesListChanged, granted.ResourceSubscriptions = granted.ResourcesListChanged && resources, nil
	for _, uri := range r.params.Notifications.ResourceSubscriptions {
		if f.subscribe(ctx, ctx, uri) == nil {
			granted.ResourceSubscriptions = append(granted.ResourceSubscriptions, uri)
		}
	}
	wants := map[string]bool{
		mcp.MethodNotificationToolsListChanged:     granted.ToolsListChanged,
		mcp.MethodNotificationPromptsListChanged:   granted.PromptsListChanged,
		mcp.MethodNotificationResourcesListChanged: granted.ResourcesListChanged,
		mcp.MethodNotificationResourceUpdated:      true,
	}
	meta := map[string]any{mcp.MetaKeySubscriptionID: r.ID}
	r.send.notify(mcp.MethodNotificationSubscriptionsAcknowledged, map[string]any{"_meta": meta, "notifications": granted})
	if !granted.IsEmpty() {
		c.follow(ctx, f, func(n notice) {
			if wants[n.method] && ctx.Err() == nil {
				r.send.notify(n.method, n.params(meta))
			}
		})
	}
	result := &mcp.SubscriptionsListenResult{}
	result.EnsureResultMeta().SetSubscriptionID(r.ID)
	return result, nil
}
