package oauth_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/oauth"
)

func TestARunningWorkspaceFollowsLoginAndLogout(t *testing.T) {
	for _, path := range []string{"/mcp", "/sse"} {
		t.Run(path, func(t *testing.T) {
			s := newSite(t)
			b := bed{hosttest.Open(t, file(s.URL+path, "")), t}
			running := bridge.HubOf(b.Workspace).Servers()[0]
			testkit.Contains(t, b.Logged(), "it needs a login: run `basisd servers login s`")
			if state := running.LoginState(); state != bridge.NeedsLogin {
				t.Errorf("the state is %q", state)
			}

			must(t, b.login())
			testkit.Eventually(t, "its tools are there", b.works)
			if state := b.server().LoginState(); state != bridge.SignedIn {
				t.Errorf("the state is %q", state)
			}

			s.replace("/revoke", answer(http.StatusServiceUnavailable, nil)) // so that the token would still work
			found, unrevoked, err := b.server().Logout(t.Context())
			if must(t, err); !found || unrevoked == nil {
				t.Errorf("got %t and %v", found, unrevoked)
			}
			testkit.Eventually(t, "it is disconnected", func() bool { return strings.Contains(b.Logged(), `server "s" was signed out`) })
			b.refused("mcp__s__read", "run `basisd servers login s`")

			must(t, b.login())
			testkit.Eventually(t, "it is back", b.works)
		})
	}
}

func TestLogoutRevokesAndLeavesNoToken(t *testing.T) {
	s := newSite(t)
	b := s.bed("")
	kept, err := b.server().Login(t.Context(), b.user())
	must(t, err)
	if info, err := os.Stat(kept.File); err != nil || info.Mode().Perm() != 0o600 || kept.NoKeyring == nil {
		t.Errorf("got %+v, %v and %v", kept, info, err)
	}
	for _, want := range []bool{true, false} {
		found, unrevoked, err := b.server().Logout(t.Context())
		if must(t, unrevoked, err); found != want || len(s.tokens()) > 0 || testkit.Read(kept.File) != "" {
			t.Errorf("got %t, the valid tokens %v and the file %q", found, s.tokens(), testkit.Read(kept.File))
		}
	}
}

func TestMoreScopesAreAskedForAndKept(t *testing.T) {
	s := newSite(t)
	s.metadata["scopes_supported"] = []string{"offline_access"}
	b := s.signedIn()
	b.refused("mcp__s__write", "run `basisd servers login s --scope write`")
	b.Want(host.OK, "mcp__s__read", "")
	for _, added := range [][]string{{"write"}, nil} {
		must(t, b.login(added...))
		b.Want(host.OK, "mcp__s__write", "")
		if scope := s.asked.Get("scope"); scope != "read write offline_access" {
			t.Errorf("it asked for %q", scope)
		}
	}

	s.change(func() {
		for token := range s.access {
			s.access[token] = nil
		}
	})
	b.refused("mcp__s__write", "ask the server's owner")
}

func TestAScopeIsQuotedForTheShell(t *testing.T) {
	s := newSite(t)
	b := s.signedIn()
	s.replace("/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer error=insufficient_scope, scope=\"a;b it's `c`\"")
		w.WriteHeader(http.StatusForbidden)
	})
	b.refused("mcp__s__read", `login s --scope 'a;b' --scope "it's"`+"`")
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestTheClientIsChosenInOrder(t *testing.T) {
	const document = `"clientMetadataUrl": "https://app.example/client.json"`
	for _, c := range []struct {
		keys      string
		documents bool
		want      string
	}{
		{`"clientId": "mine", ` + document, true, "mine"},
		{document, true, "https://app.example/client.json"},
		{document, false, "registered"},
		{`"enabled": true`, true, "registered"},
	} {
		s := newSite(t)
		s.metadata["client_id_metadata_document_supported"] = c.documents
		if must(t, s.bed(`, "oauth": {`+c.keys+`}`).login()); s.asked.Get("client_id") != c.want {
			t.Errorf("%s: the client is %q", c.keys, s.asked.Get("client_id"))
		}
	}
}

func TestAnEntryWrittenForClaudeCode(t *testing.T) {
	s, port := newSite(t), freePort(t)
	s.resource["authorization_servers"] = []string{}
	const keys = `, "oauth": {"clientId": "mine", "callbackPort": %d, "scopes": "read write", "authServerMetadataUrl": %q}`
	must(t, s.bed(fmt.Sprintf(keys, port, s.URL+metadataPath)).login())
	if s.asked.Get("redirect_uri") != fmt.Sprintf("http://localhost:%d/callback", port) || s.asked.Get("scope") != "read write" {
		t.Errorf("it asked with %v", s.asked)
	}
}

func TestAnAddressCanBePasted(t *testing.T) {
	s := newSite(t)
	b, pasted, retries := s.bed(""), make(chan string, 4), ""
	elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	visit := func(page string, _ []string) {
		response, err := elsewhere.Get(page)
		must(t, err)
		end := response.Header.Get("Location")
		forged, err := http.Get(strings.Replace(end, "state=", "error=denied&state=x", 1))
		must(t, err)
		must(t, response.Body.Close(), forged.Body.Close())
		pasted <- "%not an address"
		pasted <- page
		pasted <- strings.Replace(end, "state=", "state=x", 1)
		pasted <- " " + end + "\r"
	}
	_, err := b.server().Login(t.Context(), oauth.User{Visit: visit, Pasted: pasted, Retry: func(err error) { retries += err.Error() }})
	must(t, err)
	testkit.Contains(t, retries, "paste the whole address", "that is the sign-in page", "from another attempt")
	b.Open().Want(host.OK, "mcp__s__read", "")
}

func TestAFailedLoginSaysWhyAndStoresNothing(t *testing.T) {
	other := newSite(t)
	away := http.RedirectHandler(other.URL+"/token", http.StatusTemporaryRedirect).ServeHTTP
	route := func(path string, handler http.HandlerFunc) func(*site) {
		return func(s *site) { s.replace(path, handler) }
	}
	field := func(key string, value any) func(*site) { return func(s *site) { s.metadata[key] = value } }
	for _, c := range []struct {
		want   string
		damage func(*site)
	}{
		{"for another server", func(s *site) { s.resource["resource"] = other.URL }},
		{"for another server", func(s *site) { s.resource["resource"] = s.URL + "/m" }},
		{"names no authorization server", func(s *site) { delete(s.resource, "authorization_servers") }},
		{"is malformed", func(s *site) { s.resource["authorization_servers"] = 1 }},
		{"that of another issuer", field("issuer", other.URL)},
		{"not an https address", field("authorization_endpoint", "file:///tmp/page")},
		{"PKCE", field("code_challenge_methods_supported", nil)},
		{`give its "clientId"`, field("registration_endpoint", "")},
		{"has no metadata", route(metadataPath, http.NotFound)},
		{"HTTP 500", route(metadataPath, answer(http.StatusInternalServerError, nil))},
		{"redirect to another origin", route(metadataPath, away)},
		{"redirect to another origin", route("/register", away)},
		{"redirect to another origin", route("/token", away)},
		{"invalid_redirect_uri", route("/register", answer(http.StatusBadRequest, object{"error": "invalid_redirect_uri"}))},
		{"from the issuer", route("/authorize", sendBack(url.Values{"code": {"c"}, "iss": {other.URL}}))},
		{"from the issuer", route("/authorize", sendBack(url.Values{"code": {"c"}}))},
		{"access_denied", func(s *site) {
			s.replace("/authorize", sendBack(url.Values{"error": {"access_denied"}, "iss": {s.URL + "/issuer"}}))
		}},
		{"no such *** here", route("/token", answer(http.StatusBadRequest, object{
			"error": "invalid_grant", "error_description": "no such " + secret + "-code here",
		}))},
		{"gave no token", route("/token", answer(http.StatusOK, object{"refresh_token": secret}))},
		{"not a bearer token", route("/token", answer(http.StatusOK, object{"access_token": secret + "\n"}))},
	} {
		s := newSite(t)
		c.damage(s)
		b := s.bed("")
		said := fmt.Sprint(b.login())
		if testkit.Contains(t, said, c.want); strings.Contains(said, secret) || b.server().LoginState() != bridge.NoLogin {
			t.Errorf("got %q, and the state %q", said, b.server().LoginState())
		}
	}
	if len(other.requests) > 0 {
		t.Errorf("the other site got %v", other.requests)
	}
}

func TestALoginGivesUpOnAnIssuerThatStalls(t *testing.T) {
	oauth.Impatient(t)
	s := newSite(t)
	s.replace(metadataPath, stall)
	testkit.Contains(t, fmt.Sprint(s.bed("").login()), "timed out")
}

func TestWhatCanHaveNoLogin(t *testing.T) {
	s := newSite(t)
	for more, want := range map[string]string{
		`, "headers": {"authorization": "Bearer x"}`:              "in place of a login",
		`, "oauth": {"callbackPort": "any"}`:                      "oauth.callbackPort: expected a port",
		`, "oauth": {"clientId": "a", "clientSecret": "${NONE}"}`: "NONE is not set",
	} {
		testkit.Contains(t, fmt.Sprint(s.bed(more).login()), want)
	}
	untrusted := s.bed("")
	untrusted.Builder = untrusted.Builder.WithGate(func(host.Entry) error { return errors.New("not trusted") })
	if testkit.Contains(t, fmt.Sprint(untrusted.login()), "not trusted"); len(s.requests) > 0 {
		t.Errorf("it was contacted: %v", s.requests)
	}

	s.access[""] = nil // it lets anyone in
	testkit.Contains(t, fmt.Sprint(s.bed("").login()), "does not ask for a login")
}

func TestAConfiguredClientStaysWithItsIssuer(t *testing.T) {
	s, other := newSite(t), newSite(t)
	b := s.bed(`, "oauth": {"clientId": "mine", "clientSecret": "shared"}`)
	must(t, b.login())
	s.change(func() { s.resource["authorization_servers"] = []string{other.URL + "/issuer"} })
	if testkit.Contains(t, fmt.Sprint(b.login()), "run `basisd servers logout s` first"); other.requestsTo("/token") > 0 {
		t.Error("the other issuer got the secret")
	}
}

func TestADamagedFileAsksForALogin(t *testing.T) {
	b := newSite(t).signedIn()
	files, _ := filepath.Glob(filepath.Join(oauth.Folder(b.Data), "*.json"))
	for text, want := range map[string]string{"": "damaged", `{"v": 1, "id": "a"}`: "damaged", `{"v": 2, "id": []}`: "a newer basisd"} {
		must(t, os.WriteFile(files[0], []byte(text), 0o600))
		testkit.Eventually(t, "the call says why", func() bool {
			_, said := b.Try("mcp__s__read", "")
			return strings.Contains(said, want)
		})
	}
	must(t, b.login())
	testkit.Eventually(t, "it is back", b.works)
}
