package mcpserver_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/roster"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const withPlugin = `
-- .basis/plugins.yaml --
schema: 1
plugins:
  kit: {command: ["$SELF", testplugin]}
`

var must = testkit.Must

// site is a runtime with an audit log of its own.
type site struct {
	t       *testing.T
	data    string
	runtime *host.Runtime
}

func newSite(t *testing.T) site {
	data := t.TempDir()
	runtime, err := host.NewRuntimeBuilder().WithLedger(audience.Scoped).WithDataDir(data).Build()
	must(t, err)
	t.Cleanup(func() { must(t, runtime.Close()) })
	return site{t, data, runtime}
}

// open opens an archive as a workspace. Its plugins start on first use, which changes its list of tools.
func (s site) open(archive string) *host.Workspace {
	w, err := host.NewWorkspaceBuilder(testkit.Dir(s.t, archive)).WithRuntime(s.runtime).WithLazyStart().
		WithToolRoster(roster.Hide("*_file", "list_files", "search", "execute")).Open(s.t.Context())
	must(s.t, err)
	return w
}

// started is open, for a test that wants no change in the list.
func (s site) started(archive string) *host.Workspace {
	w := s.open(archive)
	w.Tools(s.t.Context())
	return w
}

// lastLogged returns the latest call in the audit log, as JSON.
func (s site) lastLogged() (last string) {
	r := audit.Reader{Dir: audit.Dir(s.data), Emit: func(c audit.Call) error {
		last = string(rawjson.Must(c))
		return nil
	}}
	must(s.t, r.ReadAll())
	return last
}

func endpoint(path string, w *host.Workspace, tokens ...string) mcpserver.Endpoint {
	return mcpserver.Endpoint{Path: path, Server: mcpserver.New(w, "test"), Tokens: tokens}
}

// serveHTTP serves on loopback until the test ends, and returns the server's URL.
func serveHTTP(t *testing.T, hosts []string, endpoints ...mcpserver.Endpoint) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	served := make(chan error, 1)
	go func() { served <- mcpserver.ServeHTTP(t.Context(), listener, endpoints, hosts) }()
	t.Cleanup(func() { must(t, <-served) })
	return "http://" + listener.Addr().String()
}

func newPost(ctx context.Context, t *testing.T, url, body string) *http.Request {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	must(t, err)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	return r
}

// expectJSON compares JSON with a pattern. Objects may have more keys than the
// pattern, numbers need the same digits, and "…text…" is any string that contains text.
func expectJSON(t *testing.T, text, pattern string) {
	t.Helper()
	decode := func(text string) (v any) {
		t.Helper()
		d := json.NewDecoder(strings.NewReader(text))
		if d.UseNumber(); d.Decode(&v) != nil {
			t.Fatalf("%.500q is not JSON; want %s", text, pattern)
		}
		return v
	}
	if !matches(decode(text), decode(pattern)) {
		t.Fatalf("\n got %.2000s\nwant %s", text, pattern)
	}
}

func matches(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key := range want {
			ok = ok && matches(object[key], want[key])
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, matches)
	case string:
		if text, ok := got.(string); ok && strings.HasPrefix(want, "…") {
			return strings.Contains(text, strings.Trim(want, "…"))
		}
	}
	return got == want
}
