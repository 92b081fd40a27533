package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

// Every tool takes a mark, adds it to a file in its workspace, and returns it behind a secret.
const (
	guardSchema = `{"type":"object","properties":{"mark":{"type":"string"}},"required":["mark"]}`
	guardMarks  = "marks"
	guardSecret = "s3cret-"
)

var guardMark = regexp.MustCompile(`mark\d{4}`)

// guardRig is one caller's machine, with all the table's tools, guards and programs in one workspace.
// They are the user's global ones and the repository is not trusted, so that a row can ask for either.
type guardRig struct {
	testkit.Machine
	traits       callerTraits
	config, data string
	web          *http.ServeMux
	webURL       string

	tools, plugins, servers guardEntry
	hooks, repositoryHooks  []guardEntry
	interceptors            []hooks.Interceptor

	mu   sync.Mutex
	seen strings.Builder // every byte that reached the caller's side
	log  *os.File        // basisd's stderr
}

func newGuardRig(t *testing.T, traits callerTraits, rows []guardRow) *guardRig {
	r := &guardRig{
		Machine: testkit.NewMachine(t, ""), traits: traits, config: testkit.Dir(t, ""), data: testkit.Dir(t, ""), web: http.NewServeMux(),
		tools: guardEntry{}, plugins: guardEntry{}, servers: guardEntry{}, hooks: []guardEntry{}, repositoryHooks: []guardEntry{},
	}
	var err error
	r.log, err = os.OpenFile(filepath.Join(r.Home, "stderr"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	must(t, err)
	t.Cleanup(func() { _ = r.log.Close() })
	web := httptest.NewServer(r.web)
	t.Cleanup(web.Close)
	r.webURL, r.Env = web.URL, append(r.Env, "BASIS_CONFIG_DIR="+r.config, "BASIS_DATA_DIR="+r.data)
	if traits&callerInPlace != 0 {
		r.Env = slices.DeleteFunc(r.Env, func(pair string) bool { return pair == "BASIS_TRUST=1" })
	}
	for _, row := range rows {
		row.install(r)
	}
	writeEntries(t, r.config, "tools.json", guardEntry{"schema": 1, "tools": r.tools})
	writeEntries(t, r.config, "plugins.json", guardEntry{"schema": 1, "plugins": r.plugins})
	writeEntries(t, r.config, "mcp.json", guardEntry{"mcpServers": r.servers})
	writeEntries(t, r.config, "hooks.json", guardEntry{"schema": 1, "hooks": r.hooks})
	writeEntries(t, r.Dir, ".basis/hooks.json", guardEntry{"schema": 1, "hooks": r.repositoryHooks})
	return r
}

func writeEntries(t testing.TB, dir, name string, content guardEntry) {
	text, err := json.Marshal(content)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, name), text, 0o644))
}

// declare adds a tool whose output is nowhere in its command, which hooks and people are shown.
func (r *guardRig) declare(tool string) {
	r.tools[tool] = guardEntry{
		"description": "Leaves a mark.", "input_schema": json.RawMessage(guardSchema),
		"command": []string{"sh", "-c", `echo "$0" >> ` + guardMarks + `; printf %s%s ` + guardSecret + ` "$0"`, "{{input.mark}}"},
	}
}

func guardOf(tool string) string { return "guard of " + tool }

// guard puts a hook on a tool, and on another agent's MCP tool of that name.
func (r *guardRig) guard(b guardBreakage, tool string, event hooks.Event) {
	entry := guardEntry{"name": guardOf(tool), "event": event, "tools": []string{tool, "mcp__*__" + tool}, "timeout_ms": 40_000}
	maps.Copy(entry, b.hook)
	if b.webhook != nil {
		entry["url"] = r.webURL + "/" + tool
		r.web.HandleFunc("/"+tool, func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body) // until then the server does not notice a client leaving
			b.webhook(w, request)
		})
	}
	// A copy's own hooks run in its sandbox. It may have too few for both events.
	confined := r.traits&callerInPlace == 0 && entry["command"] != nil && event == hooks.PreToolUse
	switch {
	case b.goFunc != nil:
		r.interceptors = append(r.interceptors, hooks.Interceptor{
			Name: guardOf(tool), Event: event, Tools: []string{tool}, Timeout: time.Duration(entry["timeout_ms"].(int)) * time.Millisecond,
			Func: func(ctx context.Context, _ hooks.Request) (hooks.Answer, error) { return b.goFunc(ctx) },
		})
	case b.untrusted || confined:
		r.repositoryHooks = append(r.repositoryHooks, entry)
	default:
		r.hooks = append(r.hooks, entry)
	}
}

// Write takes what reached the caller's side, to be searched for outputs that should not have.
func (r *guardRig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen.Write(p)
}

func (r *guardRig) shown() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen.String() + r.logged()
}

func (r *guardRig) logged() string { return testkit.Read(r.log.Name()) }

// marks returns what the tools left, in the workspace and in its copies.
func (r *guardRig) marks() (all string) {
	copies, _ := filepath.Glob(filepath.Join(r.data, "tenants/*/work/*"))
	for _, dir := range append(copies, r.Dir) {
		all += testkit.Read(dir, guardMarks)
	}
	return all
}

// records returns the audit logs' calls, by their marks.
func (r *guardRig) records() map[string][]audit.Call {
	byMark := map[string][]audit.Call{}
	tenants, _ := filepath.Glob(filepath.Join(r.data, "tenants/*"))
	for _, dir := range append(tenants, r.data) {
		reader := audit.Reader{Dir: audit.Dir(dir), Emit: func(c audit.Call) error {
			mark := string(guardMark.Find(c.Input))
			byMark[mark] = append(byMark[mark], c)
			fmt.Fprintln(r, c.Reason, c.Steps) // whoever makes a call may read the log
			return nil
		}}
		must(r.T, reader.ReadAll())
	}
	return byMark
}
