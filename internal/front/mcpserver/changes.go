package mcpserver

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/tools/bridge"
)

// listNotifications are in the order in which a client gets them.
var listNotifications = []string{
	mcp.MethodNotificationToolsListChanged, mcp.MethodNotificationPromptsListChanged, mcp.MethodNotificationResourcesListChanged,
}

// edition is the workspace's lists between two changes.
type edition struct {
	changes  map[string]int // how often each notification has been due
	prompts  []mcp.Prompt   // the workspace's own, whose changes come as a change of its tools
	replaced chan struct{}
}

func (s *Server) announce(notification string) {
	s.announcing.Lock()
	defer s.announcing.Unlock()
	before := s.latest.Load()
	now := &edition{map[string]int{}, s.prompts(), make(chan struct{})}
	maps.Copy(now.changes, before.changes)
	now.changes[notification]++
	if !reflect.DeepEqual(before.prompts, now.prompts) {
		now.changes[mcp.MethodNotificationPromptsListChanged]++
	}
	s.latest.Store(now)
	close(before.replaced)
}

// notice is a notification that belongs to no request. It has at most one param.
type notice struct{ method, key, value string }

// params returns nil if there are none.
func (n notice) params(meta map[string]any) any {
	params := map[string]any{}
	if n.key != "" {
		params[n.key] = n.value
	}
	if meta != nil {
		params["_meta"] = meta
	}
	if len(params) == 0 {
		return nil
	}
	return params
}

// follower keeps what a client has yet to hear. A notice that is due twice is sent once.
type follower struct {
	server *Server
	added  chan struct{}

	mu            sync.Mutex
	heard         *edition
	due           []notice
	subscriptions map[string]func() // by URI, to how it ends
}

func (s *Server) newFollower() *follower {
	return &follower{server: s, added: make(chan struct{}, 1), heard: s.latest.Load()}
}

func (f *follower) add(n notice) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.due) < bridge.MaxSubscriptions && !slices.Contains(f.due, n) {
		f.due = append(f.due, n)
	}
	select {
	case f.added <- struct{}{}:
	default:
	}
}

// catchUp calls notify with each notice that is due, and returns the edition that the client then knows of.
func (f *follower) catchUp(notify func(notice)) *edition {
	f.mu.Lock()
	before, now, due := f.heard, f.server.latest.Load(), f.due
	f.heard, f.due = now, nil
	f.mu.Unlock()
	for _, method := range listNotifications {
		if before != now && before.changes[method] != now.changes[method] {
			notify(notice{method: method})
		}
	}
	for _, n := range due {
		notify(n)
	}
	return now
}

// follow catches up after each change, until ctx ends or the client hangs up.
func (c *conn) follow(ctx context.Context, f *follower, notify func(notice)) {
	for {
		select {
		case <-f.catchUp(notify).replaced:
		case <-f.added:
		case <-ctx.Done():
			return
		case <-c.open.Done():
			return
		}
	}
}
