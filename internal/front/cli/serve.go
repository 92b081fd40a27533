package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/console"
	"github.com/basisd/basisd/internal/server/tenancy"
)

const shortestAdminToken = 16

type serveFlags struct {
	hostingFlags
	address, publicURL  string
	dev                 bool
	playground, proxied bool
	drain, idle         time.Duration
}

func (a *app) devCommand() *cobra.Command {
	return a.serverCommand(&serveFlags{dev: true}, &cobra.Command{
		Use:   "dev",
		Short: "Host sessions on private copies, for yourself",
		Long: `Starts the server on loopback, with the tenant "dev" and no key. A session works
on a sandboxed copy of a demo or a folder, and never touches the source.

The URL that it prints is the console, which also shows this workspace's tools,
and the calls that your agents make through "basisd mcp" and "basisd hook".`,
		Example: "  basisd dev\n  curl -d '{\"workspace\": \"demo:notes-api\"}' http://127.0.0.1:8787/v1/tenants/dev/sessions",
	})
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	c := a.serverCommand(&f, &cobra.Command{
		Use:   "serve",
		Short: "Host tenants and their sessions",
		Long: `Starts the server. Each tenant has a key, and its sessions work on sandboxed
copies. Make tenants with "basisd tenants", or over HTTP with BASIS_ADMIN_TOKEN.
It speaks no TLS: off loopback, put a proxy in front of it.`,
		Example: "  basisd tenants create acme --root /srv/code\n  basisd serve --addr 0.0.0.0:8787 --public-url https://basisd.example",
	})
	c.Flags().BoolVar(&f.playground, "playground", false, "let anonymous visitors try the demos")
	c.Flags().Bool("playground-execute", false, "let a playground's sessions write and run programs (or BASIS_PLAYGROUND_EXECUTE)")
	c.Flags().StringVar(&f.publicURL, "public-url", "", "the `URL` by which clients know the server")
	c.Flags().BoolVar(&f.proxied, "trust-proxy", false, "take a visitor's address from the last entry of X-Forwarded-For")
	return c
}

func (a *app) serverCommand(f *serveFlags, c *cobra.Command) *cobra.Command {
	c.Args = cobra.MatchAll(cobra.NoArgs, func(c *cobra.Command, _ []string) error { return f.check(c) })
	c.RunE = func(c *cobra.Command, _ []string) error { return a.serve(c.Context(), *f) }
	f.register(c)
	c.Flags().Bool("workspace-paths", false, "let sessions copy folders: on but in a playground (or BASIS_WORKSPACE_PATHS)")
	c.Flags().Bool("workspace-git", false, "let sessions clone git URLs (or BASIS_WORKSPACE_GIT)")
	c.Flags().Bool("parent-dynamic-roles", false, "let a parent invent roles: on in dev and a playground (or BASIS_PARENT_DYNAMIC_ROLES)")
	c.Flags().StringVar(&f.address, "addr", "127.0.0.1:8787", "listen at `ADDR`")
	c.Flags().DurationVar(&f.drain, "drain", 30*time.Second, "when stopped, give runs this `TIME` to finish")
	c.Flags().DurationVar(&f.idle, "idle", 10*time.Minute, "stop a session's plugins and servers after this `TIME` unused")
	return c
}

// policy is the mode's, as the variables change it. Each has a flag of the like name, which comes first.
func (f serveFlags) policy() (tenancy.Policy, error) {
	p := tenancy.Policy{Open: f.dev, Playground: f.playground, Folders: !f.playground, Roles: f.dev || f.playground}
	execute := !f.playground
	for variable, value := range map[string]*bool{
		"BASIS_WORKSPACE_PATHS": &p.Folders, "BASIS_WORKSPACE_GIT": &p.Git, "BASIS_PARENT_DYNAMIC_ROLES": &p.Roles,
		"BASIS_READ_ONLY": &p.ReadOnly, "BASIS_PLAYGROUND_EXECUTE": &execute,
	} {
		text := os.Getenv(variable)
		if flag := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(variable, "BASIS_"), "_", "-")); f.given.Changed(flag) {
			text = f.given.Lookup(flag).Value.String()
		}
		if text != "" {
			var err error
			if *value, err = strconv.ParseBool(text); err != nil {
				return p, usagef("%s is %q: use 1 or 0", variable, text)
			}
		}
	}
	p.ReadOnly = p.ReadOnly || f.playground && !execute
	return p, nil
}

func (f serveFlags) options() (api.Options, error) {
	o := api.Options{Version: version(), Proxied: f.proxied}
	if f.publicURL == "" {
		return o, nil
	}
	text := strings.ToLower(strings.TrimSuffix(f.publicURL, "/"))
	u, err := url.Parse(text)
	if o.PublicURL = u; err != nil || u.Host == "" || text != "http://"+u.Host && text != "https://"+u.Host {
		return o, usagef("--public-url %q: give a scheme and a host, such as https://basisd.example", f.publicURL)
	}
	return o, nil
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	address, err := net.ResolveTCPAddr("tcp", f.address)
	token := strings.TrimSpace(os.Getenv("BASIS_ADMIN_TOKEN"))
	switch {
	case err != nil:
		return usagef("--addr %s: %v; use HOST:PORT, such as 127.0.0.1:8787", f.address, err)
	case f.dev && !address.IP.IsLoopback():
		return usagef("dev asks for no key, so it listens only on loopback: use `basisd serve` for %s", f.address)
	case token != "" && len(token) < shortestAdminToken && (!address.IP.IsLoopback() || f.publicURL != ""):
		return usagef("BASIS_ADMIN_TOKEN could be guessed: on a server that others reach, give it at least %d characters",
			shortestAdminToken)
	}
	options, badOption := f.options()
	policy, badPolicy := f.policy()
	if err := cmp.Or(badOption, badPolicy); err != nil {
		return err
	}
	options.Loopback = address.IP.IsLoopback()
	var noCgroup error
	if f.sandbox.Kind != sandbox.None {
		noCgroup = sandbox.TakeCgroup()
	}
	config, err := a.hosting(ctx, f.hostingFlags, policy, !f.dev)
	config.AdminToken, config.IdleAfter = token, f.idle
	if err == nil && f.dev {
		config.Home, err = a.home()
	}
	if err != nil {
		return err
	}
	s, err := tenancy.Open(ctx, config)
	if err != nil {
		return err
	}
	defer s.Close()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another --addr", err)
	}
	defer listener.Close()
	if err := s.Start(ctx); err != nil { // only now, since it may take up other nodes' runs
		return err
	}
	if s.NoModel != nil {
		fmt.Fprintf(a.stderr, "Sessions have tools, and make no runs: %v\n", s.NoModel)
	}
	if box := s.Sandbox; box.Kind != "" {
		limits := sandbox.Limits{Memory: box.MaxMemory, Processes: box.MaxProcesses}
		fmt.Fprintf(a.stderr, "Sandbox: %s, with %s.\n", box.Kind, limits.Describe(box.Kind))
		if box.MaxPrograms > 0 {
			fmt.Fprintf(a.stderr, "A tenant may run %d programs at once.\n", box.MaxPrograms)
		}
		if noCgroup != nil && box.Kind != sandbox.None {
			fmt.Fprintf(a.stderr, "Sessions get no cgroup: %v.\n", noCgroup)
		}
	}
	fmt.Fprintf(a.stderr, "Serving at http://%s/\n", listener.Addr())
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintf(a.stderr, "Stopping: runs have %s to finish, or signal again to quit at once.\n", f.drain)
	})()
	server := api.New(s, options)
	console.Mount(server, s)
	return api.Serve(ctx, listener, s, server, f.drain)
}
