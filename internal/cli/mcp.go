package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/mcpserver"
	"github.com/basisd/basisd/tool"
	"github.com/spf13/cobra"
)

type mcpFlags struct {
	address string
	hosts   []string
}

func (a *app) mcpCommand() *cobra.Command {
	var f mcpFlags
	c := &cobra.Command{
		Use:   "mcp [--http ADDR [NAME=DIR...]]",
		Short: "Serve the workspace's tools to an agent, over MCP",
		Long: `Serves the workspace over stdio or, with --http, at /mcp. Given NAME=DIR pairs,
one process serves each DIR at /mcp/NAME, and none can reach another's tools.

Off loopback a bearer token is required: BASIS_TOKEN opens every workspace, and
BASIS_TOKEN_NAME only the one called NAME.`,
		Example: "  basisd mcp\n  basisd mcp --http 127.0.0.1:8080 api=~/src/api web=~/src/web",
		RunE: func(c *cobra.Command, args []string) error {
			// A client that has gone must not end us before we have ended our children.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			switch {
			case f.address != "":
				return a.serveHTTP(c.Context(), f, args)
			case len(args) > 0:
				return usagef("several workspaces need --http; for one over stdio, use -C DIR")
			}
			return a.serveStdio(c.Context())
		},
	}
	c.Flags().StringVar(&f.address, "http", "", "serve streamable HTTP at `ADDR`, such as 127.0.0.1:8080")
	c.Flags().StringSliceVar(&f.hosts, "allow-host", nil, "`NAMES` by which clients may reach it, besides localhost and IP addresses")
	return c
}

func (a *app) serveStdio(ctx context.Context) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	w, err := a.openServed(ctx, p)
	if err != nil {
		return err
	}
	defer w.Close()
	if isTerminal(os.Stdin) {
		fmt.Fprintf(a.stderr, "Serving %s over stdio. An agent should start this command; Ctrl-C stops it.\n", p.root)
	}
	return mcpserver.New(w, version()).ServeStdio(ctx, os.Stdin, os.Stdout)
}

func (a *app) openServed(ctx context.Context, p place) (*host.Workspace, error) {
	a.warnUntrusted(p)
	return p.builder.Open(ctx)
}

// mount is a workspace to serve over HTTP.
type mount struct {
	place
	mcpserver.Endpoint
	variables []string // that may hold its token
}

func (a *app) serveHTTP(ctx context.Context, f mcpFlags, args []string) error {
	mounts, err := a.mounts(args)
	if err != nil {
		return err
	}
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return usagef("--http %s: %v; use HOST:PORT, such as 127.0.0.1:8080", f.address, err)
	}
	for _, m := range mounts {
		if len(m.Tokens) == 0 && !address.IP.IsLoopback() {
			return usagef("%s is open to other machines, so %s needs a token: set %s, or listen on 127.0.0.1",
				f.address, m.Path, strings.Join(m.variables, " or "))
		}
	}

	recipe, err := a.runtime()
	if err != nil {
		return err
	}
	runtime, err := recipe.Build()
	if err != nil {
		return err
	}
	defer runtime.Close()
	var endpoints []mcpserver.Endpoint
	for _, m := range mounts {
		if !a.noDiscovery {
			m.builder = m.builder.WithRuntime(runtime)
		}
		w, err := a.openServed(ctx, m.place)
		if err != nil {
			return err
		}
		defer w.Close()
		m.Server = mcpserver.New(w, version())
		endpoints = append(endpoints, m.Endpoint)
	}

	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	for _, m := range mounts {
		fmt.Fprintf(a.stderr, "Serving %s at http://%s%s\n", m.root, listener.Addr(), m.Path)
	}
	return mcpserver.ServeHTTP(ctx, listener, endpoints, f.hosts)
}

func (a *app) mounts(args []string) ([]mount, error) {
	if len(args) == 0 {
		p, err := a.here()
		return []mount{newMount(p, "/mcp")}, err
	}
	var mounts []mount
	for _, arg := range args {
		name, dir, _ := strings.Cut(arg, "=")
		if dir == "" || tool.CheckName(name) != nil {
			return nil, usagef("%q: expected NAME=DIR, with a NAME of letters, digits, _ and -", arg)
		}
		variable := "BASIS_TOKEN_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if slices.ContainsFunc(mounts, func(m mount) bool { return slices.Contains(m.variables, variable) }) {
			return nil, usagef("%q: another workspace has this name, or one that would share %s", name, variable)
		}
		if rest, ok := strings.CutPrefix(dir, "~/"); ok { // not every shell expands it after "="
			dir = os.Getenv("HOME") + "/" + rest
		} else if a.dir != "" && !strings.HasPrefix(dir, "/") {
			dir = a.dir + "/" + dir
		}
		root, err := folders.Canonical(dir)
		if err != nil {
			return nil, err
		}
		p, err := a.placeAt(root)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, newMount(p, "/mcp/"+name, variable))
	}
	return mounts, nil
}

func newMount(p place, path string, ownVariable ...string) mount {
	m := mount{place: p, Endpoint: mcpserver.Endpoint{Path: path}, variables: append(ownVariable, "BASIS_TOKEN")}
	for _, variable := range m.variables {
		if token := strings.TrimSpace(os.Getenv(variable)); token != "" {
			m.Tokens = append(m.Tokens, token)
		}
	}
	return m
}
