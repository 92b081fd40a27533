package mcpserver

import (
	"cmp"

	"github.com/basisd/basisd/internal/agents"
	"github.com/mark3labs/mcp-go/mcp"
)

// client is what a client has said of itself.
type client struct {
	clientInfo
	capabilities
	shookHands bool
}

type clientInfo struct {
	Name string `json:"name"`
}

type capabilities struct {
	Elicitation *struct {
		Form any `json:"form"`
		URL  any `json:"url"`
	} `json:"elicitation"`
}

// sending returns the client as it is for one message, which may say more of it.
func (c client) sending(m *message) client {
	switch meta := m.params.Meta; {
	case m.modern() && meta.Capabilities != nil:
		return client{cmp.Or(meta.ClientInfo, c.clientInfo), *meta.Capabilities, false}
	case m.Method == mcp.MethodInitialize:
		return client{m.params.ClientInfo, m.params.Capabilities, true}
	}
	return c
}

// agent returns the name that hooks and the log know the client by.
func (c client) agent() string {
	if a := agents.OfClient(c.Name); a != nil && c.Name != "" {
		return a.Name // so that it has one name, here and in its hook
	}
	return cmp.Or(c.Name, "mcp")
}

// showsForms reports whether the client can put a question to its user.
func (c client) showsForms() bool {
	return c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

func (c *conn) shookHands() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.client.shookHands
}
