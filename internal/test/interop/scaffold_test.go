//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// behindAProxy returns the variables for a go that has no modules yet, and gets them from a proxy which refuses ours.
func behindAProxy(t *testing.T) []string {
	settings := strings.Split(newUser(t).shell(t, "", "go env GOMODCACHE GOFLAGS"), "\n")
	cache := http.FileServer(http.Dir(filepath.Join(settings[0], "cache", "download")))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/github.com/basisd/") {
			t.Errorf("go asked the proxy for %s", r.URL.Path)
			http.Error(w, "not allowed", http.StatusForbidden)
			return
		}
		cache.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return []string{"GOPROXY=" + proxy.URL, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw " + settings[1]}
}

func TestAGoPluginFromTheManualAlone(t *testing.T) {
	t.Parallel()
	u, env := newUser(t), behindAProxy(t)

	t.Run("new", func(t *testing.T) {
		dir := testkit.Dir(t, "")
		said := u.shell(t, dir, walkthrough(t, "Write one", "Test one")+"go test -v", env...)
		testkit.Contains(t, said, "--- PASS: TestGreet", "--- PASS: TestThroughBasisd")
		dir = filepath.Join(dir, "greeter")
		u.shell(t, dir, `cp go.mod "$HOME"; go mod tidy; diff go.mod "$HOME"; test -z "$(gofmt -l .)"`, env...)
		u.installs(t, dir, runtime.GOOS+"/"+runtime.GOARCH, env)
	})

	t.Run("in an existing module", func(t *testing.T) {
		dir := testkit.Dir(t, "-- go.mod --\nmodule example.com/shop\n\ngo 1.22\n")
		u.shell(t, dir, walkthrough(t, "In an existing module", "Config and progress"), env...)
	})
}

func TestAJavaScriptPluginFromTheManualAlone(t *testing.T) {
	t.Parallel()
	u, dir, env := newUser(t), testkit.Dir(t, ""), []string{pinnedNPM(t)}
	testkit.Contains(t, u.shell(t, dir, walkthrough(t, "In JavaScript"), env...), " pass 2\n", " skipped 0\n")
	u.installs(t, filepath.Join(dir, "greeter"), "", env)
}

// installs commits the plugin in dir, before and after a release. Another user must be able to install it both times.
func (u user) installs(t *testing.T, dir, platforms string, env []string) {
	var downloads atomic.Int32
	dist := http.StripPrefix("/v1", http.FileServer(http.Dir(filepath.Join(dir, "dist"))))
	uploaded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		dist.ServeHTTP(w, r)
	}))
	defer uploaded.Close()

	for version, step := range []string{"git init -q", "./release.sh " + uploaded.URL + "/v1/ " + platforms} {
		committed := u.shell(t, dir, fmt.Sprintf(`%s >/dev/null
			git add .; git -c user.name=test -c user.email=test@example.com commit -qm Work
			git tag v%d.1.0; git ls-files`, step, version), env...)
		for file := range strings.Lines(committed) {
			if top, _, _ := strings.Cut(file, "/"); top == "bin" || top == "dist" || top == "node_modules" {
				t.Errorf("git has %s", file)
			}
		}
		said := newUser(t).shell(t, testkit.Dir(t, ""), `basisd packages add --yes "file://$ORIGIN"; basisd call greet '{"name": "you"}'`,
			append(env, "ORIGIN="+dir)...)
		if got := int(downloads.Load()); got != version || !strings.HasSuffix(said, "Hello, you!") {
			t.Errorf("after %s, there were %d downloads, and basisd said:\n%s", step, got, said)
		}
	}
}
