package oauth_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"golang.org/x/oauth2"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/oauth"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var must = testkit.Must

type object = map[string]any

// secret starts every token of a site.
const secret = "hunter2"

// site is an MCP server and its issuer, which rotates refresh tokens. A test breaks it by replacing a route, or a field of a document.
type site struct {
	*httptest.Server
	t *testing.T

	mu        sync.Mutex
	replaced  map[string]http.HandlerFunc
	resource  object
	metadata  object
	lifetime  int
	asked     url.Values          // at the latest visit to the sign-in page
	access    map[string][]string // the valid tokens, with their scopes
	refresh   map[string][]string
	requests  map[string]int // by path
	refreshes int
	runs      int
}

func newSite(t *testing.T) *site {
	s := &site{
		t: t, lifetime: 3600, replaced: map[string]http.HandlerFunc{},
		access: map[string][]string{}, refresh: map[string][]string{}, requests: map[string]int{},
	}
	tools := server.NewMCPServer("test", "1", server.WithToolCapabilities(true))
	for _, name := range []string{"read", "write"} {
		tools.AddTool(mcp.NewTool(name), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.change(func() { s.runs++ })
			return mcp.NewToolResultText("you sent " + r.Header.Get("Authorization")), nil
		})
	}
	routes := http.NewServeMux()
	routes.Handle("/mcp", s.guard(server.NewStreamableHTTPServer(tools)))
	older := s.guard(server.NewSSEServer(tools))
	routes.Handle("/sse", older)
	routes.Handle("/message", older)
	routes.HandleFunc("/resource", s.locked(func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, s.resource) }))
	routes.HandleFunc(metadataPath, s.locked(func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, s.metadata) }))
	routes.HandleFunc("/register", answer(http.StatusCreated, object{"client_id": "registered"}))
	routes.HandleFunc("/authorize", s.locked(s.authorize))
	routes.HandleFunc("/token", s.locked(s.token))
	routes.HandleFunc("/revoke", s.locked(func(_ http.ResponseWriter, r *http.Request) {
		delete(s.access, r.FormValue("token"))
		delete(s.refresh, r.FormValue("token"))
	}))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := s.replaced[r.URL.Path]
		s.requests[r.URL.Path]++
		s.mu.Unlock()
		if handler == nil {
			handler = routes.ServeHTTP
		}
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	s.resource = object{"resource": s.URL, "authorization_servers": []string{s.URL + "/issuer"}}
	s.metadata = object{
		"issuer": s.URL + "/issuer", "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
		"registration_endpoint": s.URL + "/register", "revocation_endpoint": s.URL + "/revoke",
		"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
	}
	return s
}

const metadataPath = "/.well-known/oauth-authorization-server/issuer"

func (s *site) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func (s *site) locked(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.change(func() { handler(w, r) }) }
}

// replace takes a nil handler to put the route back.
func (s *site) replace(path string, handler http.HandlerFunc) {
	s.change(func() { s.replaced[path] = handler })
}

func (s *site) expire() { s.change(func() { clear(s.access) }) }

func (s *site) count(n *int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *n
}

func (s *site) requestsTo(path string) (n int) {
	s.change(func() { n = s.requests[path] })
	return n
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func answer(status int, body object) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, status, body) }
}

func stall(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.ReadAll(r.Body) // only then is the client's leaving noticed
	<-r.Context().Done()
}

// guard wants the scope "read" for everything, and "write" for the tool of that name.
func (s *site) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		scopes, valid := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		s.mu.Unlock()
		switch {
		case !valid:
			const challenges = `Bearer realm="a, b", scope=read, resource_metadata="%s/resource", Basic scope="other"`
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(challenges, s.URL))
			w.WriteHeader(http.StatusUnauthorized)
		case bytes.Contains(body, []byte(`"name":"write"`)) && !slices.Contains(scopes, "write"):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *site) authorize(w http.ResponseWriter, r *http.Request) {
	s.asked = r.URL.Query()
	sendBack(url.Values{"code": {secret + "-code"}, "iss": {s.metadata["issuer"].(string)}})(w, r)
}

func sendBack(answer url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?state="+r.FormValue("state")+"&"+answer.Encode(), http.StatusFound)
	}
}

func (s *site) token(w http.ResponseWriter, r *http.Request) {
	scopes := strings.Fields(s.asked.Get("scope"))
	valid := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.asked.Get("code_challenge")
	if r.FormValue("grant_type") == "refresh_token" {
		s.refreshes++
		scopes, valid = s.refresh[r.FormValue("refresh_token")]
		delete(s.refresh, r.FormValue("refresh_token"))
	}
	if !valid || r.FormValue("resource") != s.URL {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, refresh := secret+rand.Text(), secret+rand.Text()
	s.access[access], s.refresh[refresh] = scopes, scopes
	reply(w, http.StatusOK, object{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": s.lifetime})
}

func (s *site) tokens() (all []string) {
	s.change(func() { all = slices.AppendSeq(slices.Collect(maps.Keys(s.access)), maps.Keys(s.refresh)) })
	return all
}

// bed is a workspace with the site as its server "s", and another that needs no login.
type bed struct {
	*hosttest.Bed
	t *testing.T
}

func file(url, more string) string {
	return fmt.Sprintf(`-- .mcp.json --
{"mcpServers": {"s": {"url": %q%s}, "other": {"command": "$SELF", "args": ["testserver"]}}}
`, url, more)
}

func (s *site) bed(more string) bed { return bed{hosttest.New(s.t, file(s.URL+"/mcp", more)), s.t} }

// signedIn returns an open workspace whose user has signed in.
func (s *site) signedIn() bed {
	b := s.bed("")
	must(s.t, b.login())
	b.Open()
	return b
}

// server is "s" as a command sees it: on its own, and not started.
func (b bed) server() *bridge.Client {
	servers, err := bridge.DeclaredBy(b.Builder)
	must(b.t, err)
	b.t.Cleanup(servers[0].Close)
	return servers[0]
}

func (b bed) login(scopes ...string) error {
	_, err := b.server().Login(b.t.Context(), b.user(scopes...))
	return err
}

// user has a browser that follows every redirect.
func (b bed) user(scopes ...string) oauth.User {
	return oauth.User{Scopes: scopes, Visit: func(page string, _ []string) {
		response, err := http.Get(page)
		must(b.t, err)
		must(b.t, response.Body.Close())
	}}
}

// another opens the workspace again, with nothing in common but the disk.
func (b bed) another() *host.Workspace {
	w, err := b.Builder.Open(b.t.Context())
	must(b.t, err)
	b.t.Cleanup(func() { _ = w.Close() })
	return w
}

func (b bed) works() bool {
	outcome, _ := b.Try("mcp__s__read", "")
	return outcome == host.OK
}

// refused makes a call that must fail without having run, and without giving a token away.
func (b bed) refused(tool string, parts ...string) {
	b.t.Helper()
	text := b.Want(host.Failed, tool, "", parts...)
	if strings.Contains(text, "may have had effects") || strings.Contains(text+b.Logged()+fmt.Sprint(b.Audit()), secret) {
		b.t.Errorf("the call gave %q, and the log is %q", text, b.Logged())
	}
	b.Want(host.OK, "mcp__other__echo", "")
}
