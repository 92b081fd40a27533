package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/internal/tools/pins"
)

func (a *app) pinCommand() *cobra.Command {
	var yes bool
	c := &cobra.Command{
		Use:   "pin NAME",
		Short: "Review a server's tools, and withhold any that later change",
		Long: `Shows how the server's tools differ from its pin, and records them in
.basis/pins.json: commit that. From then on a new or changed tool is withheld
until you pin the server again. A running basisd notices the new pin.`,
		Example: "  basisd servers pin github\n  basisd servers pin github --yes",
		Args:    cobra.ExactArgs(1),
		RunE:    func(c *cobra.Command, args []string) error { return a.pin(c.Context(), args[0], yes) },
	}
	c.Flags().BoolVarP(&yes, "yes", "y", false, "record it without being asked")
	return c
}

func (a *app) unpinCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unpin NAME",
		Short:   "Remove a server's pin, so that all its tools are offered",
		Example: "  basisd servers unpin github",
		Args:    cobra.ExactArgs(1),
		RunE:    func(c *cobra.Command, args []string) error { return a.unpin(c.Context(), args[0]) },
	}
}

func (a *app) pin(ctx context.Context, name string, yes bool) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	was, now, err := a.listForPin(ctx, p, name)
	if err != nil {
		return err
	}
	if was.Equal(now) && !p.pins().Remembered {
		fmt.Fprintf(a.stdout, "Server %q is as it was pinned.\n", name)
		return nil
	}
	a.showDifferences(name, was, now)
	switch {
	case yes:
	case !isTerminal(os.Stdin):
		return usagef("there is no terminal to ask at: read the difference above, then run the command again with --yes")
	case !a.confirm(ctx, os.Stdin, "Pin it?"):
		return errors.New("nothing was pinned")
	}
	if err := p.replacePin(ctx, name, was, now); err != nil {
		return fmt.Errorf("nothing was pinned: %w", err)
	}
	fmt.Fprintf(a.stdout, "Pinned %s of server %q. Commit %s.\n", plural.Count(len(now.Tools), "tool"), name, shorten(p.pinsPath()))
	return nil
}

// listForPin returns a server's pin, and what it has now. It is asked only once, so what is shown is what gets recorded.
func (a *app) listForPin(ctx context.Context, p place, name string) (was, now *pins.Pin, err error) {
	servers, stop, err := a.openServers(ctx, a.quiet(p), name)
	if err != nil {
		return nil, nil, err
	}
	defer stop()
	state := stateOf(ctx, servers[0])
	if state.State != running {
		return nil, nil, fmt.Errorf("nothing was pinned, because server %q is not running: %s", name, state.why())
	}
	review := servers[0].Review()
	for _, warning := range review.Warnings {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	if filepath.Base(servers[0].Program().Origin.File) == agents.SharedServers {
		fmt.Fprintf(a.stderr, "warning: an agent that reads .mcp.json itself, such as Claude Code, bypasses the pin: "+
			"move server %q to .basis/mcp.json\n", name)
	}
	return servers[0].Pin(), &review.Listed, nil
}

// showDifferences ends with a summary, since a long difference scrolls away.
func (a *app) showDifferences(server string, was, now *pins.Pin) {
	all, named := pins.Differences(was, now), map[pins.Change][]string{}
	for _, d := range all {
		named[d.Change] = append(named[d.Change], d.What)
		if d.Lines != "" {
			fmt.Fprintf(a.stdout, "%s %s\n%s\n", d.Change, d.What, d.Lines)
		}
	}
	if was == nil {
		fmt.Fprintf(a.stdout, "Server %q has no pin yet.\n", server)
	} else {
		fmt.Fprintf(a.stdout, "Server %q has %s from its pin.\n", server, plural.Count(len(all), "difference"))
	}
	for _, change := range []pins.Change{pins.New, pins.Changed, pins.Gone} {
		if len(named[change]) > 0 {
			fmt.Fprintf(a.stdout, "  %s: %s\n", change, strings.Join(named[change], ", "))
		}
	}
}

// unpin needs no server, since a pin can outlast its own.
func (a *app) unpin(ctx context.Context, name string) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	f := p.pins().File
	was := pins.Read(f)[name]
	if len(f.Problems) > 0 {
		return &host.ConfigError{Problems: []host.Problem{{File: f.Path, Line: f.Problems[0].Line, Message: f.Problems[0].Message}}}
	} else if was == nil {
		return usagef("no server called %q is pinned in %s", name, shorten(p.pinsPath()))
	}
	if err := p.replacePin(ctx, name, was, nil); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Server %q is no longer pinned. Commit %s.\n", name, shorten(p.pinsPath()))
	return nil
}

func (p place) pinsPath() string { return filepath.Join(p.root, ".basis", pins.File) }

// pins returns the file of pins that applies.
func (p place) pins() lasting.Kept {
	return lasting.Pins(p.dataDir, p.root, conf.Read(p.pinsPath(), conf.Workspace))
}

func (p place) replacePin(ctx context.Context, server string, was, now *pins.Pin) error {
	err := pins.Replace(ctx, filepath.Dir(p.pinsPath()), func() *conf.File { return p.pins().File }, server, was, now)
	if err == nil {
		_ = p.pins().Keep() // the next workspace to open tries again, and warns
	}
	return err
}
