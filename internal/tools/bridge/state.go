package bridge

// DeclaredBy returns the servers that a host.WorkspaceBuilder's files declare, the skipped ones too. None has started.
// Package host sets it, as it does HubOf.
var DeclaredBy func(builder any) ([]*Client, error)

// Transport names the way to the server that its entry gives: "stdio", "http" or "sse". It is empty if the entry gives none.
func (c *Client) Transport() string {
	switch {
	case len(c.server.Command) > 0:
		return "stdio"
	case c.server.URL == "":
		return ""
	case c.server.Transport == "sse":
		return "sse"
	}
	return "http"
}

// IsBasisd reports whether the entry is the one that tells an agent about this workspace's own server.
func (c *Client) IsBasisd() bool { return c.server.Dir == "" && isOurselves(c.server.Command) }

// Trusted reports whether the server has whatever consent it needs to start.
func (c *Client) Trusted() bool { return c.site.Permit(c.Program()) == nil }
