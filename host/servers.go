package host

import "github.com/basisd/basisd/internal/tools/bridge"

func init() { bridge.HubOf = func(w any) *bridge.Hub { return w.(*Workspace).loader.hub } }

// servers returns the view's MCP servers.
func (c *catalog) servers() (all []*bridge.Client) {
	v, err := c.current()
	if err != nil {
		return nil
	}
	for _, s := range v.sources {
		if server, ok := s.Provider.(*bridge.Client); ok {
			all = append(all, server)
		}
	}
	return all
}
