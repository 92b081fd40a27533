package oauth_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tools/oauth"
)

func TestAServerCannotQuoteItsToken(t *testing.T) {
	for _, path := range []string{"/mcp", "/sse"} {
		s := newSite(t)
		b := bed{hosttest.New(t, file(s.URL+path, "")), t}
		must(t, b.login())
		b.Open().Want(host.OK, "mcp__s__read", "", "you sent Bearer ***")
		s.expire()
		b.Want(host.OK, "mcp__s__read", "", "you sent Bearer ***")

		quote := func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
		}
		s.replace("/mcp", quote)
		s.replace("/message", quote)
		b.Want(host.Failed, "mcp__s__read", "", "Bearer ***")
	}
}

func TestALoginBelongsToItsAddressAndNotItsName(t *testing.T) {
	s, other := newSite(t), newSite(t)
	b := s.signedIn()
	spy := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s got a token", r.URL)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}
	s.replace("/neighbour", spy)
	other.replace("/mcp", spy)
	for _, address := range []string{other.URL + "/mcp", s.URL + "/neighbour"} {
		testkit.Write(t, b.Dir, file(address, ""))
		b.another()
	}
	if other.requestsTo("/mcp") == 0 || s.requestsTo("/neighbour") == 0 {
		t.Error("an edited entry was not tried")
	}

	testkit.Write(t, b.Dir, strings.Replace(file(s.URL+"/mcp", ""), `"s"`, `"renamed"`, 1))
	b.Open().Want(host.OK, "mcp__renamed__read", "")
}

func TestAPrivateCopyHasNoLogins(t *testing.T) {
	s := newSite(t)
	b := s.bed("")
	must(t, b.login())
	testkit.Write(t, b.Dir, fmt.Sprintf("-- ../config/mcp.json --\n"+`{"mcpServers": {"global": {"url": "%s/mcp"}}}`, s.URL))
	b.Builder = b.Builder.WithPrivateCopy(host.PrivateCopy{
		Snapshot: testkit.Dir(t, file(s.URL+"/mcp", "")), Scratch: t.TempDir(), Sandbox: host.Sandbox{Network: true},
	})
	if names := b.Open().Names(); len(names) > 0 || strings.Count(b.Logged(), "a private copy has no logins") != 2 {
		t.Errorf("got the tools %v, and the log %q", names, b.Logged())
	}
}

func TestTheFileToolsAndTheSecretsPackLeaveLoginsAlone(t *testing.T) {
	b := newSite(t).bed("")
	b.Data = filepath.Join(b.Dir, "data")
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithDataDir(b.Data))
	must(t, b.login())
	files, _ := filepath.Glob(filepath.Join(oauth.Folder(b.Data), "*.json"))
	testkit.Write(t, b.Dir, "-- data/notes --\n"+secret+"\n")

	b.Open().Want(host.Failed, "read_file", fmt.Sprintf(`{"path": %q}`, files[0]), "never read the tokens")
	if hits := b.Want(host.OK, "search", `{"pattern": "`+secret+`"}`, "data/notes"); strings.Contains(hits, "logins") {
		t.Error(hits)
	}

	testkit.Write(t, b.Dir, "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{pack: secrets}]\n")
	must(t, b.Reload(t.Context()))
	b.Want(host.Denied, "execute", fmt.Sprintf(`{"argv": ["cat", %q]}`, files[0]), "holds secrets")
	b.Want(host.OK, "execute", `{"argv": ["cat", "data/notes"]}`)
}
