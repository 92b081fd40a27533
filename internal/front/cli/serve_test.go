package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

// hosted is a running `basisd dev` or `serve`, seen by the holder of a key.
type hosted struct {
	*exec.Cmd
	t        testing.TB
	url, key string
}

func (m machine) host(args ...string) hosted {
	m.T.Helper()
	h := hosted{Cmd: m.Command(slices.Concat(args, []string{"--addr", "127.0.0.1:0", "--sandbox", "none"})...), t: m.T}
	stderr, err := os.Create(filepath.Join(m.T.TempDir(), "stderr"))
	must(m.T, err)
	defer stderr.Close()
	h.Stderr = stderr
	must(m.T, h.Start())
	m.T.Cleanup(func() {
		if _ = h.Wait(); m.T.Failed() {
			m.T.Log(testkit.Read(stderr.Name()))
		}
	})
	testkit.Eventually(m.T, "the server listens", func() bool {
		h.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\n`).FindString(testkit.Read(stderr.Name()))
		return h.url != ""
	})
	h.url = strings.TrimSuffix(h.url, "/\n")
	return h
}

func (h hosted) open(method, path, body string) *http.Response {
	h.t.Helper()
	r, err := http.NewRequestWithContext(h.t.Context(), method, h.url+path, strings.NewReader(body))
	must(h.t, err)
	r.Header.Set("Authorization", "Bearer "+h.key)
	response, err := http.DefaultClient.Do(r)
	must(h.t, err)
	return response
}

// ask returns the status, a space and the body.
func (h hosted) ask(method, path, body string) string {
	h.t.Helper()
	response := h.open(method, path, body)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func (h hosted) made(path, body, key string) string {
	h.t.Helper()
	var object map[string]any
	text := h.ask("POST", path, body)
	if json.Unmarshal([]byte(strings.TrimPrefix(text, "201")), &object) != nil || object[key] == nil {
		h.t.Fatalf("POST %s: %s", path, text)
	}
	return object[key].(string)
}

// session makes one, and returns its path.
func (h hosted) session(tenant string) string {
	h.t.Helper()
	sessions := "/v1/tenants/" + tenant + "/sessions"
	return sessions + "/" + h.made(sessions, `{"workspace": "demo:notes-api"}`, "session_id")
}

func TestEachModeHasItsPolicy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, env, allows string }{
		{"dev", "", "folders writes roles"},
		{"serve", "", "folders writes"},
		{"serve --playground", "", "roles"},
		{"serve", "BASIS_WORKSPACE_PATHS=0 BASIS_WORKSPACE_GIT=1 BASIS_READ_ONLY=1 BASIS_PARENT_DYNAMIC_ROLES=1", "git roles"},
		{"serve --playground", "BASIS_PLAYGROUND_EXECUTE=1", "writes roles"},
		{"dev --workspace-paths=false --workspace-git --read-only --parent-dynamic-roles=false", "BASIS_WORKSPACE_GIT=0", "git"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			var cloned atomic.Bool
			remote := httptest.NewServer(
				http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { cloned.Store(true); http.NotFound(w, r) }))
			defer remote.Close()
			m, _ := withModel(t, "anthropic", "", uses("spawn", `{"task": "Sail.", "role": "A sailor."}`),
				modeltest.Reply{Text: "Ahoy."}, modeltest.Reply{Text: "Done."})
			m.Env = append(m.Env, strings.Fields(c.env)...)
			h, tenant := m.host(strings.Fields(c.command)...), "dev"
			if strings.Contains(c.command, "playground") {
				tenant, h.key = "playground", h.made("/v1/visitors", "", "api_key")
			} else if c.command == "serve" {
				tenant = "acme"
				h.key, _ = m.run(0, "", "tenants", "create", tenant, "--root", ".", "--git-prefix", remote.URL)
				h.key = strings.TrimSpace(h.key)
			}
			session := h.session(tenant)
			order := func(spec string) string {
				return h.ask("POST", "/v1/tenants/"+tenant+"/sessions", fmt.Sprintf(`{"workspace": %q}`, spec))
			}
			order(remote.URL + "/api")
			h.ask("POST", session+"/messages", `{"text": "go"}`)
			testkit.Eventually(t, "the run ends", func() bool { return strings.Contains(h.ask("GET", session, ""), `"status":"ok"`) })
			for what, allowed := range map[string]bool{
				"folders": !strings.Contains(order(m.Dir), "copies no folders"),
				"git":     cloned.Load(),
				"writes":  strings.Contains(h.ask("POST", session+"/tools/write_file", `{"path": "a", "content": ""}`), `"outcome":"ok"`),
				"roles":   strings.Contains(h.ask("GET", session+"/events", ""), "agent_spawned"),
			} {
				if allowed != strings.Contains(c.allows, what) {
					t.Errorf("%s: allowed is %t", what, allowed)
				}
			}
		})
	}
}

func TestSIGTERMLetsARunFinish(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	m, _ := withModel(t, "anthropic", "", modeltest.Reply{Text: "In time.", Wait: release})
	h := m.host("dev")
	session := h.session("dev")
	stream := h.open("GET", session+"/stream", "")
	defer stream.Body.Close()
	testkit.Contains(t, h.ask("POST", session+"/messages", `{"text": "go"}`), "202 ")
	must(t, h.Process.Signal(syscall.SIGTERM))
	testkit.Eventually(t, "it drains", func() bool { return strings.HasPrefix(h.ask("GET", "/readyz", ""), "503 ") })
	close(release)
	events, err := io.ReadAll(stream.Body)
	must(t, err)
	testkit.Contains(t, string(events), "event: run_finished", "In time.", `"status":"ok"`)
	must(t, h.Wait())
}

func TestAKilledServerLeavesNoRunRunning(t *testing.T) {
	t.Parallel()
	m, _ := withModel(t, "anthropic", "", uses("execute", hangs), modeltest.Reply{Text: "Back again."})
	data := t.TempDir()
	m.Env = append(m.Env, "BASIS_DATA_DIR="+data)
	h := m.host("dev")
	session := h.session("dev")
	h.ask("POST", session+"/messages", `{"text": "go"}`)
	inCopy := testkit.Machine{T: t, Dir: filepath.Join(data, "tenants/dev/work", filepath.Base(session))}
	pid := inCopy.AwaitPID("hanging")
	must(t, h.Process.Kill())
	_ = h.Wait()
	testkit.Gone(t, pid)

	h = m.host("dev")
	testkit.Contains(t, h.ask("GET", session, ""), `"status":"interrupted"`)
	testkit.Contains(t, h.ask("GET", session+"/events", ""), `"type":"run_finished"`, `"status":"interrupted"`)
	testkit.Contains(t, h.ask("POST", session+"/messages", ""), "202 ")
	testkit.Eventually(t, "the run is taken up",
		func() bool { return strings.Contains(h.ask("GET", session+"/transcript", ""), "Back again.") })
	if runs := testkit.Read(inCopy.Dir, "hanging"); runs != pid {
		t.Errorf("the program's runs are %q", runs)
	}
	log, _ := m.run(0, "", "log", "--tenant", "dev", "--json")
	testkit.Contains(t, log, `"tenant":"dev"`, `"tool":"execute"`, `"outcome":"interrupted"`)
}
