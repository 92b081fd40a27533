package oauth_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/oauth"
)

func TestOneRefreshServesEveryCaller(t *testing.T) {
	s := newSite(t)
	b := s.signedIn()
	workspaces := []*host.Workspace{b.Workspace, b.another(), b.another()}
	for expiries := 1; expiries <= 3; expiries++ {
		s.expire()
		var callers sync.WaitGroup
		for i := range 12 {
			callers.Go(func() {
				if result, err := workspaces[i%3].Call(t.Context(), host.Request{Tool: "mcp__s__read"}); err != nil || result.IsError {
					t.Error(result.Text(), err)
				}
			})
		}
		if callers.Wait(); s.count(&s.refreshes) != expiries || s.count(&s.runs) != 12*expiries {
			t.Fatalf("%d expiries took %d refreshes, and %d runs", expiries, s.refreshes, s.runs)
		}
	}
}

func TestATokenPastItsTimeIsRenewedUnasked(t *testing.T) {
	s := newSite(t)
	s.lifetime = -1 // though the server would still take it
	b := s.bed("")
	must(t, b.login())
	s.change(func() { s.lifetime = 3600 })
	if b.Open().Want(host.OK, "mcp__s__read", ""); s.count(&s.refreshes) != 1 {
		t.Errorf("%d refreshes", s.refreshes)
	}
}

func TestARefreshOutlivesItsCallerAndItsWorkspace(t *testing.T) {
	s := newSite(t)
	b := s.signedIn()
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	s.replace("/token", func(w http.ResponseWriter, r *http.Request) {
		cancel()
		<-release
		s.locked(s.token)(w, r)
	})
	s.expire()
	if result, err := b.Call(ctx, host.Request{Tool: "mcp__s__read"}); err == nil && !result.IsError {
		t.Error("the call was not cancelled")
	}
	close(release)
	must(t, b.Close())

	files, _ := filepath.Glob(filepath.Join(oauth.Folder(b.Data), "*.json"))
	if tokens := s.tokens(); len(tokens) != 2 {
		t.Errorf("the refresh had not ended: %v", tokens)
	} else {
		testkit.Contains(t, testkit.Read(files[0]), tokens...)
	}
}

func TestAFailedRefreshCostsOnlyThatServerForNow(t *testing.T) {
	other := newSite(t)
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 503":                   answer(http.StatusServiceUnavailable, nil),
		"timed out":                  stall,
		"redirect to another origin": http.RedirectHandler(other.URL+"/token", http.StatusTemporaryRedirect).ServeHTTP,
		"invalid_client: not ***": func(w http.ResponseWriter, r *http.Request) {
			reply(w, http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "not " + r.FormValue("refresh_token")})
		},
	} {
		s := newSite(t)
		b := s.signedIn()
		t.Run(want, func(t *testing.T) {
			if want == "timed out" {
				oauth.Impatient(t)
			}
			s.replace("/token", handler)
			s.expire()
			bed{b.Bed, t}.refused("mcp__s__read", want, "run `basisd servers login s`")
		})
		s.replace("/token", nil)
		testkit.Eventually(t, "it works again", b.works)
	}
	if other.requestsTo("/token") > 0 {
		t.Error("the refresh token went to another site")
	}
}

func TestARefusedRefreshTokenIsNotOfferedAgain(t *testing.T) {
	s := newSite(t)
	b := s.signedIn()
	s.change(func() { clear(s.access); clear(s.refresh) })
	for range 2 {
		b.refused("mcp__s__read", "has ended its login: run `basisd servers login s`")
	}
	if b.another(); s.count(&s.refreshes) != 1 || b.server().LoginState() != bridge.NeedsLogin {
		t.Errorf("%d refreshes, and the state %q", s.refreshes, b.server().LoginState())
	}
	must(t, b.login())
	testkit.Eventually(t, "it works again", b.works)
}

func TestAServerThatRefusesEveryTokenCausesOneRefresh(t *testing.T) {
	s := newSite(t)
	b := s.signedIn()
	s.replace("/mcp", answer(http.StatusUnauthorized, nil))
	for range 3 {
		b.refused("mcp__s__read", "no longer takes the token")
	}
	if s.count(&s.refreshes) != 1 {
		t.Errorf("%d refreshes", s.refreshes)
	}
}

func TestACallThatHasBegunIsNotSaidToBeUnrun(t *testing.T) {
	s := newSite(t)
	b := s.signedIn()
	s.replace("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost { // its stream cannot be resumed
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write([]byte("id: 1\nretry: 10\ndata: \n\n"))
	})
	b.Want(host.Failed, "mcp__s__read", "", "may have had effects")
}

func TestASecretComesFromTheEntryOrElseTheLogin(t *testing.T) {
	s := newSite(t)
	b := s.bed(`, "oauth": {"clientId": "mine", "clientSecret": "${SECRET}"}`)
	var sent []string
	s.replace("/token", s.locked(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		sent = append(sent, password)
		s.token(w, r)
	}))
	t.Setenv("SECRET", "first")
	must(t, b.login(), os.Unsetenv("SECRET"))
	s.expire()
	b.Open().Want(host.OK, "mcp__s__read", "")
	must(t, b.Close())

	s.expire()
	client := host.MCPOAuth{ClientID: "mine", ClientSecret: "second"}
	b.Builder = b.Builder.WithMCP(host.MCPServer{Name: "s", URL: s.URL + "/mcp", OAuth: client})
	if b.Open().Want(host.OK, "mcp__s__read", ""); strings.Join(sent, " ") != "first first second" {
		t.Errorf("it sent %v", sent)
	}
}
