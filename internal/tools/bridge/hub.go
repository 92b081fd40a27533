package bridge

// HubOf returns a *host.Workspace's hub. Package host sets it, which keeps the hub out of the public API.
var HubOf func(workspace any) *Hub

// Hub is a workspace's servers, seen as one.
type Hub struct {
	// Servers returns those in the workspace's view, running or not, in the order of their files.
	Servers func() []*Client
}

// membership is what a server has as a part of a hub.
type membership struct{ hub *Hub }

// Join makes the server a part of a hub, before it starts.
func (m *membership) Join(hub *Hub) { m.hub = hub }
