package host

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

func init() { bridge.HubOf = func(w any) *bridge.Hub { return w.(*Workspace).loader.hub } }

// WithElicitor has the MCP servers' questions about the calls and runs that are made with the context put to a person.
// ask takes the params of MCP's elicitation/create, in either mode, and gives its result. It must return when its context ends.
func WithElicitor(ctx context.Context, ask func(ctx context.Context, params json.RawMessage) (json.RawMessage, error)) context.Context {
	return bridge.WithPerson(ctx, &bridge.Person{Forms: true, URLs: true, Ask: ask})
}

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

// bridgedTools returns the view's tools that are an MCP server's.
func (c *catalog) bridgedTools() (all []tool.Tool) {
	v, err := c.current()
	if err != nil {
		return nil
	}
	for _, e := range v.tools {
		if e.bridged() {
			all = append(all, e.tool)
		}
	}
	return all
}

func (c *catalog) startServers(ctx context.Context) {
	if v, err := c.current(); err == nil {
		c.need(ctx, slices.DeleteFunc(slices.Clone(v.sources), func(s *source) bool { return !s.from.bridged() }))
	}
}

// calledInRuns returns the name of what a run's model knows by this one, so that hooks and the log have one name for a read.
func (c *catalog) calledInRuns(name string) string {
	v, err := c.current()
	if i := strings.LastIndex(name, "-"); err == nil && i >= 0 && v.tools[name] == nil {
		if method := name[:i] + "." + name[i+1:]; v.tools[method] != nil && bridge.NameInRuns(method) == name {
			return method
		}
	}
	return name
}
