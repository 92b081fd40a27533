//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const teamPolicy = `
-- shop/.basis/tools.yaml --
schema: 1
tools:
  deploy: {description: Deploy., command: [echo, deployed]}
-- shop/.basis/hooks.yaml --
schema: 1
hooks:
  - {name: no-force, when: '"git push --force" in commands.map(c, c.join(" "))', decision: deny, reason: It loses work.}
  - {name: careful, when: 'tool == "deploy" || commands.exists(c, c[0] == "npm")', decision: ask, reason: It changes things.}
  - {name: watch-curl, when: 'commands.exists(c, c[0] == "curl")', decision: deny, reason: No downloads., mode: monitor}
  - {name: idle, when: 'tool == "nothing"', decision: deny, reason: Never.}
`

// laptop is a user with the team's repository.
type laptop struct {
	user
	t     *testing.T
	shop  string
	env   []string
	calls int
}

func (l *laptop) run(stdin string, args ...string) (output string, exit int) {
	cmd := l.command(l.t, filepath.Join(installed, "basisd"), args...)
	cmd.Dir, cmd.Env, cmd.Stdin = l.shop, append(cmd.Env, l.env...), strings.NewReader(stdin)
	said, _ := cmd.CombinedOutput()
	return string(said), cmd.ProcessState.ExitCode()
}

func (l *laptop) exits(want int, args ...string) string {
	l.t.Helper()
	said, exit := l.run("", args...)
	if exit != want {
		l.t.Fatalf("basisd %q ended with %d: %s", args, exit, said)
	}
	return said
}

// claude sends the hooks of one shell command, as far as the events given.
func (l *laptop) claude(command string, events ...string) {
	l.calls++
	for _, event := range events {
		if said, exit := l.run(string(rawjson.Must(map[string]any{
			"hook_event_name": event, "session_id": "s1", "cwd": l.shop, "tool_use_id": fmt.Sprint("toolu_", l.calls),
			"tool_name": "Bash", "tool_input": map[string]string{"command": command}, "tool_response": map[string]string{"stdout": "done"},
		})), "hook", "claude"); exit != 0 {
			l.t.Fatalf("the hook ended with %d: %s", exit, said)
		}
	}
}

func TestThreeLaptopsShipThroughAnOutageInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	operator := newUser(t)
	key := strings.TrimSpace(string(operator.basisd(t, "tenants", "create", "acme")))
	shipKey := strings.TrimSpace(string(operator.basisd(t, "tenants", "ship-key", "acme")))
	serve := func(t *testing.T) *url.URL {
		cmd := operator.command(t, filepath.Join(installed, "basisd"), "serve", "--addr", "127.0.0.1:0", "--sandbox", "none")
		address, err := url.Parse(listen(t, cmd))
		must(t, err)
		return address
	}
	var server atomic.Pointer[url.URL] // behind an address that outlasts it
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server.Load() == nil {
			panic(http.ErrAbortHandler)
		}
		httputil.NewSingleHostReverseProxy(server.Load()).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)

	var laptops []*laptop
	for range 3 {
		l := &laptop{user: newUser(t), t: t, env: []string{
			"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=" + front.URL + "/v1/tenants/acme/logs",
			"OTEL_EXPORTER_OTLP_LOGS_HEADERS=Authorization=Bearer%20" + shipKey,
		}}
		l.shop = filepath.Join(testkit.Dir(t, teamPolicy), "shop")
		l.exits(0, "trust", "--yes")
		laptops = append(laptops, l)
	}
	ship := func(exit int) {
		t.Helper()
		for _, l := range laptops {
			l.exits(exit, "log", "ship")
		}
	}
	const before, after = "PreToolUse", "PostToolUse"
	t.Run("before the outage", func(t *testing.T) {
		server.Store(serve(t))
		defer server.Store(nil)
		for _, l := range laptops {
			l.claude("git push --force", before)
			l.claude("echo '<img src=x class=injected>'", before, after)
		}
		ship(0)
	})

	first, second, third := laptops[0], laptops[1], laptops[2]
	for _, l := range laptops[:2] {
		testkit.Write(t, l.shop, "-- .basis/hooks.yaml --\n"+testkit.Read(l.shop, ".basis/hooks.yaml")+
			"  - {name: added, when: 'false', decision: deny, reason: New.}\n")
	}
	first.claude("npm install", before, after)
	second.exits(0, "call", "deploy", "--approve", "always")
	third.claude("curl localhost", before, after)
	ship(1)
	server.Store(serve(t))
	ship(0)
	testkit.Contains(t, strings.Join(strings.Fields(third.exits(0, "log", "report")), " "),
		"3 calls since 7d, 1 denied", "no-force deny 1", "watch-curl deny 1", "NEVER FIRED careful idle")

	second.exits(0, "log", "verify")
	days, err := filepath.Glob(filepath.Join(second.home, ".local/share/basisd/audit/*.jsonl"))
	must(t, err)
	for _, day := range days {
		must(t, os.WriteFile(day, []byte(regexp.MustCompile(`.*"denied".*\n`).ReplaceAllString(testkit.Read(day), "")), 0o600))
	}
	testkit.Contains(t, second.exits(1, "log", "verify"), days[0], "removed")
	second.claude("ls", before)
	ship(0)

	succeed(t, operator.command(t, "node", ours(t, "testdata/console_trail.mjs")), []string{
		"CHROMIUM=" + chromium, "SERVE=" + server.Load().String(), "KEY=" + key, "ACCOUNT=" + audit.User(),
	})
}

func TestTheCallsPageInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	u, now := newUser(t), time.Now()
	dir := filepath.Join(u.home, ".local/share/basisd/audit")
	log := audit.NewWriter(dir, 0)
	defer log.Close()
	const calls, denials = 3000, 206
	for i := range calls {
		c := audit.Call{ID: fmt.Sprint("c", i), Time: now.Add(time.Duration(i-calls) * time.Second / 10), Agent: "busy", Tool: "read_file"}
		if c.Input, c.Decision, c.Outcome = []byte(`{"path":"claude.md"}`), "allow", "ok"; i < denials {
			c.Decision, c.Outcome = "deny", "denied"
		} else if i < denials+50 {
			c.Tool = "fifty"
		}
		must(t, log.Begin(c))
	}
	ending := func(outcome string, s audit.Step) audit.Ending {
		return audit.Ending{Outcome: outcome, DecidedBy: s.By, Steps: []audit.Step{s}}
	}
	for _, c := range []audit.Call{
		{ID: "0a1b2c3d4e5f60718293", Agent: "claude", Tool: "Bash", Session: "9f8e7d6c-5b4a",
			Input: []byte(`{"command":"git commit -m \"fix it\""}`)},
		{ID: "hidden", Input: []byte(`{}`), Ending: ending("error", audit.Step{By: "leak", Event: "post_tool_use", Decision: "deny"})},
		{ID: "rewritten", Input: []byte(`{"to":"prod"}`), FinalInput: []byte(`{"to":"staging"}`),
			Ending: ending("ok", audit.Step{By: "stager", Event: "pre_tool_use", Decision: "modify", Input: []byte(`{"to":"staging"}`)})},
		{
			ID: "marked", Agent: markup, Tool: markup, Session: markup, Workspace: markup,
			Input:    rawjson.Must(map[string]string{markup: markup}),
			Approval: &audit.Approval{Answer: markup, By: markup, User: markup}, PolicyDigest: markup,
			Ending: ending(markup, audit.Step{By: markup, Event: "pre_tool_use", Decision: markup}),
		},
	} {
		if c.Time, c.Decision = now, "allow"; c.Outcome == "" {
			c.Outcome = "ok"
		}
		must(t, log.BeginIn(nil, audit.Entry{Call: c, Rules: []string{markup + "2"}}))
	}
	days, err := filepath.Glob(dir + "/*.jsonl")
	must(t, err)
	dev := u.command(t, filepath.Join(installed, "basisd"), "dev", "--addr", "127.0.0.1:0", "--sandbox", "none")
	succeed(t, u.command(t, "node", ours(t, "testdata/console_calls.mjs")), []string{
		"CHROMIUM=" + chromium, "DEV=" + listen(t, dev), "MARKUP=" + markup, "LOG=" + slices.Max(days),
	})
}
