// Package pluginhost is the host's side of plugins: it reads their manifests, starts each through go-plugin,
// and makes tools of what it serves.
package pluginhost

import (
	"context"
	"strings"

	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/keeper"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/proto"
	"github.com/basisd/basisd/tool"
)

// Client keeps one plugin running for one workspace.
type Client struct {
	*service
	site   launch.Site
	plugin plugins.Plugin
}

type service = keeper.Service[*process]

func newClient(site launch.Site, p plugins.Plugin, program launch.Program) *Client {
	c := &Client{site: site, plugin: p}
	c.service = keeper.NewService(site, program, c.launch)
	return c
}

// Digest identifies the declaration, wherever it was written.
func (c *Client) Digest() string { return launch.Digest(c.plugin) }

// Warnings reports what would keep the plugin from starting, short of consent. It runs nothing.
func (c *Client) Warnings() []error {
	site, program := c.site, c.Program()
	if err := site.Probe(program); err != nil || len(program.Argv) == 0 {
		return []error{err}
	}
	site.Gate = nil
	command, _ := site.Command(program)
	return []error{verify(c.plugin, command)}
}

func (c *Client) launch(ctx context.Context, offer keeper.Offer) (*process, error) {
	command, err := c.site.Command(c.Program())
	if err != nil {
		return nil, err
	}
	if err := verify(c.plugin, command); err != nil {
		return nil, err
	}
	open := &proto.OpenRequest{Config: c.plugin.Config, Workspace: valid(c.site.Root)}
	p, err := startProcess(ctx, command, open, c.site.Log.Named(c.plugin.Name))
	if err != nil {
		return nil, err
	}
	tools := make([]tool.Tool, len(p.catalog.GetTools()))
	for i, t := range p.catalog.GetTools() {
		tools[i] = newRemote(c, t)
	}
	if err := offer(tools); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// valid mends text for protobuf, which refuses a string that is not UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
