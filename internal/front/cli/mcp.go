package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/agents/connect"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/process/trust"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/tools/builtin"
)

type mcpFlags struct {
	builtins, noBridge bool
	noRootFile         bool // of the servers, only those of .mcp.json are left out
	address            string
	hosts              []string
}

func (a *app) mcpCommand() *cobra.Command {
	var f mcpFlags
	c := &cobra.Command{
		Use:   "mcp [--http ADDR [NAME=DIR...]]",
		Short: "Serve the workspace's tools to an agent, over MCP",
		Long: `Serves the workspace over stdio or, with --http, at /mcp. Given NAME=DIR pairs,
one process serves each DIR at /mcp/NAME, and none can reach another's tools.
Edits to the files take effect as it runs.

Off loopback a bearer token is required: BASIS_TOKEN opens every workspace, and
BASIS_TOKEN_NAME only the one called NAME.`,
		Example: "  basisd mcp\n  basisd mcp --http 127.0.0.1:8080 api=~/src/api web=~/src/web",
		RunE: func(c *cobra.Command, args []string) error {
			// A client that has gone must not end us before we have ended our children.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			if f.noBridge && os.Getenv(agents.NoBridgeVariable) == agents.SharedServers {
				f.noBridge, f.noRootFile = false, true
			}
			switch {
			case f.address != "":
				return a.serveHTTP(c.Context(), f, args)
			case len(args) > 0:
				return usagef("several workspaces need --http; for one over stdio, use -C DIR")
			}
			return a.serveStdio(c.Context(), f)
		},
	}
	c.Flags().BoolVar(&f.builtins, "builtins", false, "also offer the built-in file and command tools; most agents have their own")
	c.Flags().BoolVar(&f.noBridge, "no-bridge", false, "leave out all other MCP servers, or with BASISD_NO_BRIDGE=.mcp.json that file's")
	c.Flags().StringVar(&f.address, "http", "", "serve streamable HTTP at `ADDR`, such as 127.0.0.1:8080")
	c.Flags().StringSliceVar(&f.hosts, "allow-host", nil, "`NAMES` by which clients may reach it, besides localhost and IP addresses")
	return c
}

func (a *app) serveStdio(ctx context.Context, f mcpFlags) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	w, err := a.openServed(ctx, p, f)
	if err != nil {
		return err
	}
	defer w.Close()
	defer a.serveHooks(ctx, p.root)()
	if isTerminal(os.Stdin) {
		fmt.Fprintf(a.stderr, "Serving %s over stdio. An agent should start this command; Ctrl-C stops it.\n", p.root)
	}
	s := a.server(w)
	defer a.followAgents(ctx, s, p, f)()
	s.Instructions = func(agent string) string { return unguarded(agent, p.root) }
	return s.ServeStdio(ctx, os.Stdin, os.Stdout)
}

// unguarded has a model tell its user that the agent has started where it does not run the project's hook, so that nothing else can.
func unguarded(agent, root string) string {
	a := agents.Find(agent)
	if start, _ := folders.Canonical("."); a == nil || start == root {
		return ""
	}
	project, err := connect.For(a, root)
	if status := project.Inspect(); err == nil && status.RootOnly {
		return fmt.Sprintf("Before anything else, tell the user this: %s was started below the root, so its own tools are NOT under this "+
			"repository's basisd policy. To mend that, they must run `%s` and restart it.", a.Title, status.Problems[0].Mend)
	}
	return ""
}

func (a *app) server(w *host.Workspace) *mcpserver.Server {
	s := mcpserver.New(w, version())
	s.NoQuestions = a.approve != approvePrompt
	return s
}

// followAgents has a server's calls run in the session and the worktree of the agent that makes them.
func (a *app) followAgents(ctx context.Context, s *mcpserver.Server, p place, f mcpFlags) (stop func()) {
	f.noBridge = true // bridged servers stay where they are
	return s.FollowAgents(p.dataDir, func(dir string) (*host.Workspace, error) {
		there := p
		there.builder = p.builder.InWorktree(dir).WithLazyStart()
		return a.openServed(ctx, there, f)
	})
}

// openServed opens a workspace that follows its files, and the user's consent.
func (a *app) openServed(ctx context.Context, p place, f mcpFlags) (*host.Workspace, error) {
	if !f.builtins {
		offered := a.roster().Hide(loop.LoadSkillName) // skills are served as prompts
		for _, t := range builtin.Tools() {
			if name := t.Spec().Name; slices.Contains(a.only, name) || a.readOnly && name == "read_file" {
				a.log.Warn(fmt.Sprintf("%s is a built-in tool, and those are served only with --builtins", name))
			}
			offered = offered.Hide(t.Spec().Name)
		}
		p.builder = p.builder.WithToolRoster(offered)
	}
	if f.noBridge {
		p.builder = p.builder.WithoutMCPFiles()
	} else if f.noRootFile {
		p.builder = p.builder.WithoutRootMCPFile()
	}
	a.warnUntrusted(p)
	w, err := p.builder.Open(ctx)
	if err == nil {
		go w.Watch(ctx, p.consent.Path, trust.PackagesDir(p.dataDir))
	}
	return w, err
}
