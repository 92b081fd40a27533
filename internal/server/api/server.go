// Package api serves the tenants and their sessions over HTTP. It decodes and encodes, and leaves every decision to package tenancy.
package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/tracing"
)

// Options say how the server is reached.
type Options struct {
	Version   string
	PublicURL *url.URL // by which clients know it, if a proxy stands in front; may be nil
	Proxied   bool     // the last address in X-Forwarded-For is the client's
	Loopback  bool     // it listens nowhere else, so a Host can only be that or the PublicURL's
}

// Server is the handler of every route.
type Server struct {
	Options
	service *tenancy.Service
	mux     *http.ServeMux
	limits  *limits
}

// New returns the server of a service.
func New(service *tenancy.Service, o Options) *Server {
	s := &Server{Options: o, service: service, mux: http.NewServeMux(), limits: newLimits()}
	methods := map[string][]string{}
	for _, r := range routes {
		s.mux.HandleFunc(r.method+" /v1"+r.path, func(w http.ResponseWriter, req *http.Request) { s.serve(r, w, req) })
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		s.mux.HandleFunc("/v1"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			hint := "use " + strings.Join(allowed, " or ")
			refuse(w, &tenancy.Error{Code: wrongMethod, Message: "this route does not take that method", Hint: hint})
		})
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, errNoRoute) })
	s.mux.Handle("GET /metrics", promhttp.HandlerFor(service.Metrics(), promhttp.HandlerOpts{}))
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if refusal, ok := errors.AsType[*tenancy.Error](cmp.Or(service.Ready(r.Context()), service.OperatorsFault())); ok {
			refuse(w, refusal)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return s
}

var errNoRoute = &tenancy.Error{Code: tenancy.NotFound, Message: "there is no such route", Hint: "/v1/openapi.yaml lists them"}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	switch clean := path.Clean("/" + r.URL.Path); {
	case (s.Loopback || s.service.Open) && !s.ownHost(r.Host):
		const hint = "use localhost or 127.0.0.1; behind a proxy, start `basisd serve` with --public-url"
		refuse(w, &tenancy.Error{Code: tenancy.Forbidden, Message: "this server does not answer to that Host", Hint: hint})
	case !s.ownOrigin(r):
		const hint = "behind a proxy, start the server with --public-url"
		refuse(w, &tenancy.Error{Code: tenancy.Forbidden, Message: "requests from another site's pages are refused", Hint: hint})
	case clean != r.URL.Path && r.Method == http.MethodGet && wantsPage(r):
		http.Redirect(w, r, (&url.URL{Path: clean, RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
	case clean != r.URL.Path:
		refuse(w, errNoRoute)
	default:
		if parent := r.Header.Get("Traceparent"); parent != "" {
			r = r.WithContext(tracing.Under(r.Context(), parent))
		}
		s.mux.ServeHTTP(w, r)
	}
}

// ownHost stops DNS rebinding, by which a page could reach a server that is meant for this machine alone.
func (s *Server) ownHost(authority string) bool {
	name := (&url.URL{Host: authority}).Hostname()
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback() || strings.EqualFold(name, "localhost") ||
		s.PublicURL != nil && strings.EqualFold(name, s.PublicURL.Hostname())
}

// ownOrigin admits programs, which send none, and this server's own pages.
func (s *Server) ownOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	u, err := url.Parse(origin)
	return origin == "" || err == nil && (strings.EqualFold(u.Host, r.Host) ||
		s.PublicURL != nil && u.Scheme == s.PublicURL.Scheme && strings.EqualFold(u.Host, s.PublicURL.Host))
}

func (s *Server) baseURL(r *http.Request) string {
	return strings.TrimSuffix(cmp.Or(s.PublicURL, &url.URL{Scheme: "http", Host: r.Host}).String(), "/")
}

// lastWords is how long a request has to say how its run or its call was cut short.
const lastWords = 3 * time.Second

// Serve serves until ctx ends. It then gives the runs that long to finish, while their clients can still follow and approve them.
func Serve(ctx context.Context, listener net.Listener, service *tenancy.Service, handler http.Handler, drain time.Duration) error {
	requests, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 5 * time.Minute,
		MaxHeaderBytes: 64 << 10, WriteTimeout: writeTimeout, // which each write of a route renews
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	within := func(limit time.Duration, wait func(context.Context)) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		wait(ctx)
	}
	shutDown, began := func(ctx context.Context) { _ = web.Shutdown(ctx) }, time.Now()
	within(drain, service.Drain)
	within(max(drain-time.Since(began), lastWords), shutDown) // calls in flight have what time is left
	end()
	within(lastWords, shutDown)
	return web.Close()
}
