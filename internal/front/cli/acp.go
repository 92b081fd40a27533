package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/acp"
	"github.com/basisd/basisd/internal/process/trust"
)

func (a *app) acpCommand() *cobra.Command {
	var f modelFlags
	c := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, over the Agent Client Protocol",
		Long: `Speaks the Agent Client Protocol over stdio. Each session runs in the workspace
of the folder that the editor names; with -C, that folder must be inside DIR.
Edits to the files take effect as it runs. A deadline or a budget is each prompt's.`,
		Example: "  basisd acp\n  basisd acp --provider openai --no-shell",
		Args:    cobra.MatchAll(cobra.NoArgs, func(c *cobra.Command, _ []string) error { return f.check(c) }),
		RunE:    func(c *cobra.Command, _ []string) error { return a.serveACP(c.Context(), f) },
	}
	f.register(c)
	return c
}

func (a *app) serveACP(ctx context.Context, f modelFlags) error {
	// A client that has gone must not end us before we have ended our children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if _, err := a.findRoot(); err != nil && a.dir != "" {
		return err
	}
	s, err := a.openService(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	store := s.Store()
	if isTerminal(os.Stdin) {
		fmt.Fprintln(a.stderr, "Speaking ACP over stdio. An editor should start this command; Ctrl-C stops it.")
	}
	acp.Serve(ctx, acp.Config{
		Version: version(), Store: store, Budget: f.budget, Log: a.log, Standing: a.standingAnswer(), Root: a.sessionRoot,
		Open: func(opening context.Context, root string, servers []host.MCPServer) (*host.Workspace, error) {
			p, err := a.placeAt(root)
			if err != nil {
				return nil, err
			}
			a.warnUntrusted(p)
			w, err := f.apply(p, store).WithMCP(servers...).Open(opening)
			if err == nil {
				go w.Watch(ctx, p.consent.Path, trust.PackagesDir(p.dataDir))
			}
			return w, err
		},
	}, os.Stdin, os.Stdout)
	return nil
}

// sessionRoot finds the workspace as a command that was started in cwd would.
func (a *app) sessionRoot(cwd string) (string, error) {
	start, err := folders.Canonical(cwd)
	if err != nil {
		return "", err
	}
	if a.dir == "" {
		return rootAbove(start)
	}
	root, err := a.findRoot()
	if err == nil && !folders.Holds(root, start) {
		err = fmt.Errorf("%s is outside %s, the only workspace that -C allows", cwd, root)
	}
	return root, err
}
