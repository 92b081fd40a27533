package mcpserver

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// edition is the workspace's lists between two changes. It leaves out the tools, since listing them starts lazy plugins.
type edition struct {
	prompts  []mcp.Prompt
	replaced chan struct{}
}

func (s *Server) announce() {
	s.announcing.Lock()
	defer s.announcing.Unlock()
	if before := s.latest.Swap(&edition{s.prompts(), make(chan struct{})}); before != nil {
		close(before.replaced)
	}
}

// follower remembers the last edition that a client has heard of.
type follower struct {
	server *Server
	heard  atomic.Pointer[edition]
}

func (s *Server) newFollower() *follower {
	f := &follower{server: s}
	f.heard.Store(s.latest.Load())
	return f
}

// catchUp calls notify with the method of each notification that is due.
func (f *follower) catchUp(notify func(method string)) {
	before, now := f.heard.Load(), f.server.latest.Load()
	if before == now || !f.heard.CompareAndSwap(before, now) {
		return
	}
	notify(mcp.MethodNotificationToolsListChanged)
	if !reflect.DeepEqual(before.prompts, now.prompts) {
		notify(mcp.MethodNotificationPromptsListChanged)
	}
}

// follow catches up after each change, until ctx ends or the client hangs up.
func (c *conn) follow(ctx context.Context, f *follower, notify func(method string)) {
	for {
		select {
		case <-f.heard.Load().replaced:
			f.catchUp(notify)
		case <-ctx.Done():
			return
		case <-c.open.Done():
			return
		}
	}
}

// listen serves a modern client's subscription, which gets only the kinds of change that it asks for.
func (c *conn) listen(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	asked := r.params.Notifications
	granted := mcp.SubscriptionFilter{ToolsListChanged: asked.ToolsListChanged, PromptsListChanged: asked.PromptsListChanged}
	wants := map[string]bool{
		mcp.MethodNotificationToolsListChanged:   granted.ToolsListChanged,
		mcp.MethodNotificationPromptsListChanged: granted.PromptsListChanged,
	}
	meta := map[string]any{mcp.MetaKeySubscriptionID: r.ID}
	f := c.server.newFollower()
	r.send.notify(mcp.MethodNotificationSubscriptionsAcknowledged, map[string]any{"_meta": meta, "notifications": granted})
	if !granted.IsEmpty() {
		c.follow(ctx, f, func(method string) {
			if wants[method] && ctx.Err() == nil {
				r.send.notify(method, map[string]any{"_meta": meta})
			}
		})
	}
	result := &mcp.SubscriptionsListenResult{}
	result.EnsureResultMeta().SetSubscriptionID(r.ID)
	return result, nil
}
