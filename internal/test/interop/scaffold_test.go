//go:build interop

package interop

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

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
		platform := runtime.GOOS + "/" + runtime.GOARCH
		u.releases(t, dir, "./release.sh https://example.com/v1/ "+platform, platform, env)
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
	u.releases(t, filepath.Join(dir, "greeter"), "./release.sh https://example.com/v1/", "*", env)
}

// releases runs the release script, and commits. A clone must then work both ways: with the download, and with its own build.
func (u user) releases(t *testing.T, dir, release, platform string, env []string) {
	committed := u.shell(t, dir, release+` >/dev/null
		git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm Release; git ls-files`, env...)
	for file := range strings.Lines(committed) {
		if top, _, _ := strings.Cut(file, "/"); top == "bin" || top == "dist" || top == "node_modules" {
			t.Errorf("git has %s", file)
		}
	}
	var manifest struct {
		Plugins map[string]struct {
			Command, Build []string
			Platforms      map[string]struct{ URL, SHA256 string }
		}
	}
	must(t, yaml.Unmarshal([]byte(testkit.Read(dir, "plugins.yaml")), &manifest))
	entry := manifest.Plugins["greeter"]
	file := filepath.Join(dir, "dist", strings.TrimPrefix(entry.Platforms[platform].URL, "https://example.com/v1/"))
	program, err := os.ReadFile(file)
	must(t, err)
	if sum := fmt.Sprintf("%x", sha256.Sum256(program)); len(entry.Platforms) != 1 || entry.Platforms[platform].SHA256 != sum {
		t.Errorf("%s has the checksum %s, but the manifest says %v", file, sum, entry.Platforms)
	}

	for way, script := range map[string]string{
		"download": fmt.Sprintf("mkdir bin; cp '%s' %s", file, entry.Command[0]),
		"build":    "'" + strings.Join(entry.Build, "' '") + "'",
	} {
		said := u.shell(t, testkit.Dir(t, ""), `git clone -q "$ORIGIN" .; `+script+`
			export BASIS_CONFIG_DIR="$PWD"; basisd check; basisd call greet '{"name": "`+way+`"}'`, append(env, "ORIGIN="+dir)...)
		testkit.Contains(t, said, "0 errors, 0 warnings", "Hello, "+way+"!")
	}
}
