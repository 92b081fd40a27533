package mcpserver

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Endpoint is a workspace at a path.
type Endpoint struct {
	Path   string
	Server *Server
	Tokens []string // a request needs one of these, if there are any
}

// ServeHTTP serves endpoints over streamable HTTP until ctx ends. hosts are
// the names, besides localhost and addresses, by which clients may reach it.
func ServeHTTP(ctx context.Context, listener net.Listener, endpoints []Endpoint, hosts []string) error {
	f := &front{hosts: hosts, routes: map[string]route{}}
	for _, e := range endpoints {
		transport := e.Server.Transport(true)
		defer transport.Close()
		f.routes[e.Path] = route{transport, e.Tokens}
		f.guarded = f.guarded || len(e.Tokens) > 0
	}
	web := &http.Server{
		Handler:           f,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       clientTimeout,
		WriteTimeout:      clientTimeout, // which each write of a reply renews
		MaxHeaderBytes:    64 << 10,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// front decides who gets as far as MCP.
type front struct {
	hosts   []string
	routes  map[string]route
	guarded bool // some route has a token
}

type route struct {
	handler http.Handler
	tokens  []string
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, found := f.routes[strings.TrimSuffix(r.URL.Path, "/")]
	switch {
	case !f.allowsHost(r.Host):
		http.Error(w, "this server does not answer to that Host: name it with --allow-host", http.StatusForbidden)
	case !f.allowsOrigin(r.Header.Get("Origin")):
		http.Error(w, "requests from that Origin are refused", http.StatusForbidden)
	// Where there are tokens, a stranger does not learn which workspaces exist.
	case len(route.tokens) > 0 && !bears(r, route.tokens), !found && f.guarded:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "no workspace at this path takes that token: send Authorization: Bearer TOKEN", http.StatusUnauthorized)
	case !found:
		http.Error(w, "no workspace is served at this path: use /mcp, or /mcp/NAME", http.StatusNotFound)
	default:
		route.handler.ServeHTTP(w, r)
	}
}

// allowsHost stops DNS rebinding, which needs a name that someone else controls.
func (f *front) allowsHost(authority string) bool {
	name := (&url.URL{Host: authority}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || f.knows(name)
}

// allowsOrigin admits programs, which send none, and pages of our own hosts.
func (f *front) allowsOrigin(origin string) bool {
	u, err := url.Parse(origin)
	if origin == "" || err != nil {
		return err == nil
	}
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || f.knows(u.Hostname())
}

func (f *front) knows(name string) bool {
	return strings.EqualFold(name, "localhost") || slices.ContainsFunc(f.hosts, func(h string) bool { return strings.EqualFold(h, name) })
}

func bears(r *http.Request, tokens []string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	sum := sha256.Sum256([]byte(strings.TrimSpace(given)))
	return strings.EqualFold(scheme, "Bearer") && slices.ContainsFunc(tokens, func(token string) bool {
		want := sha256.Sum256([]byte(token))
		return subtle.ConstantTimeCompare(sum[:], want[:]) == 1
	})
}
