package api_test

import (
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// gitServer commits a folder in root, serves it with real git, and counts the requests.
func gitServer(t *testing.T, root, name string, asked *atomic.Int32) http.Handler {
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@git.example commit -qm first")
	commit.Dir = filepath.Join(root, name)
	git, err := exec.LookPath("git")
	must(t, err, commit.Run())
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: t.Output()}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		backend.ServeHTTP(w, r)
	})
}
