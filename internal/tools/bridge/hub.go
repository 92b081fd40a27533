package bridge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// HubOf returns a *host.Workspace's hub. Package host sets it, which keeps the hub out of the public API.
var HubOf func(workspace any) *Hub

// Hub is a workspace's servers seen as one, for all that is not a call: lists, completions, subscriptions and instructions.
type Hub struct {
	// Servers returns those in the workspace's view, running or not, in the order of their files.
	Servers func() []*Client
	// Offered returns the view's bridged tools and methods. A server has a part in the hub only through those.
	Offered func() []tool.Tool
	// Start starts the servers, and waits for their first attempt until ctx ends.
	Start func(context.Context)

	mu          sync.Mutex
	members     map[string][]*Client // by method, as the watchers last heard
	watchers    []func(notification string)
	subscribers map[string][]*subscriber // by the server's prefix, which outlasts a reload
}

// membership is what a server has as a part of a hub.
type membership struct {
	hub    *Hub
	latest atomic.Pointer[connection] // which may have ended
	uris   knownURIs
}

// Join makes the server a part of a hub, before it starts.
func (m *membership) Join(hub *Hub) { m.hub = hub }

// Has says what the server had besides tools, when it last ran.
func (m *membership) Has() (resources, prompts bool) {
	conn := m.latest.Load()
	return conn != nil && hasResources(&conn.greeting), conn != nil && conn.greeting.Capabilities.Prompts != nil
}

// serversOf returns the servers of the offered tools and methods that match, by name.
func (h *Hub) serversOf(match func(name string) bool) []*Client {
	found := map[*Client]bool{}
	for _, t := range h.Offered() {
		if match(t.Spec().Name) {
			found[t.(interface{ owner() *Client }).owner()] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b *Client) int { return strings.Compare(a.prefix, b.prefix) })
}

func (h *Hub) offering(method string) []*Client {
	return h.serversOf(func(name string) bool { return strings.HasSuffix(name, "__"+method) })
}

func (h *Hub) anyUnstarted() bool {
	return slices.ContainsFunc(h.Servers(), func(c *Client) bool { return c.latest.Load() == nil })
}

// MayOffer says what a client should be told to expect. It asks only once, so a server that has not yet started counts.
func (h *Hub) MayOffer() (resources, completions bool) {
	resources = h.anyUnstarted() || len(h.offering(readResource)) > 0
	return resources, resources || len(h.offering(getPrompt)) > 0
}

// maxInstructions bounds one server's, in bytes.
const maxInstructions = 32 << 10

// Instructions returns what the servers want a model to know, for a caller that has the tools for which has is true.
func (h *Hub) Instructions(has func(tool string) bool) string {
	var parts []string
	for _, c := range h.serversOf(has) {
		if text := c.Review().Instructions(); text != "" {
			text = strings.ToValidUTF8(text[:min(len(text), maxInstructions)], "")
			parts = append(parts, fmt.Sprintf("The MCP %s, whose tools start with %s, says:\n\n%s", c.Program(), c.prefix, text))
		}
	}
	return strings.Join(parts, "\n\n")
}

// notices are the notifications that say that the list behind a method has changed.
var notices = map[string]string{
	readResource: mcp.MethodNotificationResourcesListChanged,
	getPrompt:    mcp.MethodNotificationPromptsListChanged,
}

// OnChange has fn called with the notification that is due, whenever the resources or the prompts change. fn must not block.
func (h *Hub) OnChange(fn func(notification string)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchers = append(h.watchers, fn)
}

// ViewChanged tells the watchers if a server's resources or prompts have come or gone.
func (h *Hub) ViewChanged() {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.members
	h.members = map[string][]*Client{}
	for method := range notices {
		if h.members[method] = h.offering(method); !slices.Equal(before[method], h.members[method]) {
			h.announce(method)
		}
	}
}

func (c *Client) listChanged(method string) {
	if method == readResource {
		c.uris.listed.Store(false)
	}
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	if slices.Contains(c.hub.members[method], c) {
		c.hub.announce(method)
	}
}

func (h *Hub) announce(method string) {
	for _, fn := range h.watchers {
		fn(notices[method])
	}
}
