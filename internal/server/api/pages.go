package api

import (
	"net/http"
	"strings"

	"github.com/basisd/basisd/internal/server/tenancy"
)

// Page is a route of another front end. It gets what the API's routes do: the checks of
// Host and Origin, a caller whose key is checked again while it lasts, and a playground's limits.
type Page struct {
	Pattern string
	Public  bool
	Cost    Cost

	Key    func(*http.Request) string // in place of the Authorization header
	Handle func(http.ResponseWriter, *http.Request, tenancy.Caller) error
	Refuse func(w http.ResponseWriter, r *http.Request, status int, e *tenancy.Error)
}

// pageWriter has a refusal shown in its page's way.
type pageWriter struct {
	http.ResponseWriter
	refuse func(status int, e *tenancy.Error)
}

func (w pageWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Mount adds a page, before the server is used.
func (s *Server) Mount(p Page) { s.mux.HandleFunc(p.Pattern, s.pageHandler(p)) }

// MountMissing adds the page that a browser gets at an address which nothing has. A program still gets the API's refusal.
func (s *Server) MountMissing(p Page) {
	show := s.pageHandler(p)
	for _, pattern := range []string{"/{first}", "/{first}/{rest...}"} {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if wantsPage(r) {
				show(w, r)
			} else {
				refuse(w, errNoRoute)
			}
		})
	}
}

// wantsPage reports whether a browser is asking for something outside the API.
func wantsPage(r *http.Request) bool {
	return !strings.HasPrefix(r.URL.Path+"/", "/v1/") && strings.Contains(r.Header.Get("Accept"), "text/html")
}

func (s *Server) pageHandler(p Page) http.HandlerFunc {
	handle := func(r *request) error { return p.Handle(r.w, r.Request, r.caller) }
	as := route{path: p.Pattern, public: p.Public, cost: p.Cost, handle: handle}
	return func(w http.ResponseWriter, r *http.Request) {
		keyed := r.Clone(r.Context())
		keyed.Header.Set("Authorization", "Bearer "+p.Key(r))
		s.serve(as, pageWriter{w, func(status int, e *tenancy.Error) { p.Refuse(w, r, status, e) }}, keyed)
	}
}

// MCPURL is where the client that made a request can reach a session's tools.
func (s *Server) MCPURL(r *http.Request, n *tenancy.Session) string {
	return s.baseURL(r) + "/v1/tenants/" + n.Tenant + "/sessions/" + n.ID + "/mcp"
}

// LogsURL is where the client that made a request can ship a tenant's logs.
func (s *Server) LogsURL(r *http.Request, t *tenancy.Tenant) string {
	return s.baseURL(r) + "/v1/tenants/" + t.ID + "/logs"
}
