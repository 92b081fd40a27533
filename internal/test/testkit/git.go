package testkit

import (
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// GitServer serves the repositories in a folder through the real git, and under /files/ the folder as it is.
// Paths under /private/ need the user "me" and the password "secret".
func GitServer(t testing.TB, dir string) *httptest.Server {
	git, err := exec.LookPath("git")
	Must(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, InheritEnv: []string{"PATH"},
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case strings.HasPrefix(r.URL.Path, "/files/"):
			http.StripPrefix("/files", http.FileServer(http.Dir(dir))).ServeHTTP(w, r)
		case strings.HasPrefix(r.URL.Path, "/private/") && user+":"+password != "me:secret":
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// Release writes an archive's files into a repository, which it makes if need be, commits and tags them, and returns dir.
func Release(t testing.TB, dir, tag, archive string) string {
	t.Helper()
	Write(t, dir, archive)
	const script = `git init -q -b main && git add -A &&
		git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m "$1" && git tag -f "$1"`
	release := exec.Command("sh", "-c", script, "sh", tag)
	release.Dir = dir
	if out, err := release.CombinedOutput(); err != nil {
		t.Fatalf("releasing %s: %v\n%s", tag, err, out)
	}
	return dir
}
