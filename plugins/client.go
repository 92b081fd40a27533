package plugins

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/basisd/basisd/internal/child"
	"github.com/basisd/basisd/internal/keeper"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/plugins/proto"
	"github.com/basisd/basisd/tool"
)

// Client keeps one plugin running for one workspace.
type Client struct {
	site    launch.Site
	plugin  Plugin
	program launch.Program
	keeper  *keeper.Keeper[*process]
	offer   atomic.Pointer[func([]tool.Tool) error]
	failure string // the last one logged; only the keeper's goroutine touches it
}

func newClient(site launch.Site, p Plugin, program launch.Program) *Client {
	c := &Client{site: site, plugin: p, program: program}
	c.keeper = keeper.New(c.start)
	return c
}

// Program returns what the client would start.
func (c *Client) Program() launch.Program { return c.program }

// Digest identifies the declaration, wherever it was written.
func (c *Client) Digest() string { return launch.Digest(c.plugin) }

// Probe reports what would keep the plugin from starting, short of consent. It runs nothing.
func (c *Client) Probe() error {
	site := c.site
	if err := site.Probe(c.program); err != nil || len(c.program.Argv) == 0 {
		return err
	}
	site.Gate = nil
	command, _ := site.Command(c.program)
	return c.plugin.verify(command)
}

// Start starts the plugin if need be, and waits for the attempt. Each time the
// plugin comes up, now or after a crash, offer is given its tools; if offer refuses them, that start has failed.
func (c *Client) Start(ctx context.Context, offer func([]tool.Tool) error) error {
	c.offer.Store(&offer)
	_, err := c.keeper.Get(ctx)
	return err
}

// Err says why the plugin is not running, if it has failed.
func (c *Client) Err() error { return c.keeper.Err() }

// Close stops the plugin for good.
func (c *Client) Close() { c.keeper.Close() }

func (c *Client) start(ctx context.Context) (*process, error) {
	p, err := c.launch(ctx)
	if err != nil {
		if ctx.Err() == nil && err.Error() != c.failure {
			c.site.Log.Warn(fmt.Sprintf("%s did not start: %v", c.program, err))
		}
		c.failure = err.Error()
		return nil, err
	}
	c.failure = ""
	go func() {
		if <-p.Done(); ctx.Err() == nil {
			p.Close()
			c.site.Log.Warn(fmt.Sprintf("%s %s, and will be restarted", c.program, p.runner.process.Ending()))
		}
	}()
	return p, nil
}

func (c *Client) launch(ctx context.Context) (*process, error) {
	command, err := c.site.Command(c.program)
	if err != nil {
		return nil, err
	}
	if err := c.plugin.verify(command); err != nil {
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
	if err := (*c.offer.Load())(tools); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// call runs a tool once. It is never sent again: a plugin that died may have done the work first.
func (c *Client) call(ctx context.Context, spec tool.Spec, call tool.Call) (tool.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.plugin.Timeout, child.TimeoutError(c.plugin.Timeout))
	defer cancel()
	if err := c.site.Admit(c.program); err != nil { // consent may have been taken back since it started
		return tool.Result{}, fmt.Errorf("%s: %w", c.program, err)
	}
	p, err := c.keeper.Get(ctx)
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s is not running: %w", c.program, err)
	}
	if !p.offers(spec) {
		return tool.Result{}, fmt.Errorf("not run: %s restarted and changed this tool after the call was checked; call again", c.program)
	}
	result, err := p.call(ctx, spec.Name, call)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
		go p.checkAlive()
	default:
		err = p.describe(err)
	}
	return tool.Result{}, fmt.Errorf("%s failed during the call, which may have had effects and was not repeated: %w", c.program, err)
}

// valid mends text for protobuf, which refuses a string that is not UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
