package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/tool"
)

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
		w, err := a.openServed(ctx, m.place, f)
		if err != nil {
			return err
		}
		defer w.Close()
		m.Server = a.server(w)
		defer a.followAgents(ctx, m.Server, m.place, f)()
		endpoints = append(endpoints, m.Endpoint)
	}

	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	for _, m := range mounts {
		fmt.Fprintf(a.stderr, "Serving %s at http://%s%s\n", m.root, listener.Addr(), m.Path)
		if len(m.Tokens) == 0 && slices.ContainsFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BASIS_TOKEN_") }) {
			a.log.Warn(fmt.Sprintf("%s asks for no token, since %s is not set", m.Path, m.variables[0]))
		}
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
