package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/internal/tools/bridge"
)

func (a *app) serversCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "servers [NAME]",
		Short: "Show the state of the MCP servers that basisd bridges",
		Long: `Starts each server of .basis/mcp.json, .mcp.json, your global mcp.json and your
packages, or only the one called NAME, and says what it offers or why it does
not run.`,
		Example: "  basisd servers\n  basisd servers github --json",
		Args:    oneServer,
		RunE:    func(c *cobra.Command, names []string) error { return a.showServers(c.Context(), names, asJSON) },
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	c.AddCommand(a.loginCommand(), a.logoutCommand(), a.pinCommand(), a.unpinCommand())
	return c
}

// oneServer takes the first of several arguments for a mistyped command.
func oneServer(c *cobra.Command, args []string) error {
	if len(args) <= 1 {
		return nil
	}
	var commands []string
	for _, sub := range c.Commands() {
		commands = append(commands, sub.Name())
	}
	return fmt.Errorf("%q is not a command of `%s`, which takes one NAME: %s", args[0], c.CommandPath(), spell.Hint(args[0], commands))
}

// openServers returns the named servers, or all of them, skipped ones included. None has started, and stop ends those that have since.
func (a *app) openServers(ctx context.Context, p place, names ...string) (servers []*bridge.Client, stop func(), err error) {
	if a.readOnly {
		return nil, nil, usagef("--read-only starts no server: leave it out")
	}
	w, err := p.builder.WithLazyStart().Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	declared, err := bridge.DeclaredBy(p.builder)
	if err == nil {
		skipped := slices.DeleteFunc(declared, func(s *bridge.Client) bool { return !s.Skipped() || s.IsBasisd() })
		servers, err = named(slices.Concat(bridge.HubOf(w).Servers(), skipped), names)
	}
	if err != nil {
		_ = w.Close()
		return nil, nil, err
	}
	return servers, func() { _ = w.Close() }, nil
}

// named picks servers by name. With no names it picks them all.
func named(servers []*bridge.Client, names []string) (picked []*bridge.Client, err error) {
	if len(names) == 0 {
		return servers, nil
	}
	known := make([]string, len(servers))
	for i, s := range servers {
		known[i] = s.Program().Name
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			advice := "`basisd servers` lists them"
			if meant := spell.Closest(name, known); meant != "" {
				advice = fmt.Sprintf("did you mean %q?", meant)
			}
			return nil, usagef("there is no server called %q: %s", name, advice)
		}
		picked = append(picked, servers[i])
	}
	return picked, nil
}
