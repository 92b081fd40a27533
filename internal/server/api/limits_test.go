package api_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestACancelledReplyIsPaidFor(t *testing.T) {
	s := start(t, func(c *setup) {
		c.Provider = &hosttest.Model{Script: func(ctx context.Context, _ model.Request) (model.Reply, error) {
			<-ctx.Done()
			return model.Reply{}, ctx.Err()
		}}
	})
	acme := s.tenant("acme", `, "token_budget": 1000`)
	n := acme.open()
	n.send(strings.Repeat("word ", 1000)).has(202)
	testkit.Eventually(t, "the model is asked", func() bool { return len(s.service.Provider.(*hosttest.Model).Requests()) > 0 })
	n.post("/cancel", "").has(200)
	n.stream("").until(agent.UsageReported)
	n.send("more").has(429)
}

func TestAnOperatorsNewHookReachesOpenSessions(t *testing.T) {
	s := start(t)
	n := s.tenant("acme", "").open()
	n.call("list_files", "{}").has(200, `"outcome":"ok"`)
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n{schema: 1, hooks: [{name: freeze, when: 'true'}]}")
	testkit.Eventually(t, "it denies", func() bool { return strings.Contains(n.call("list_files", "{}").body, "freeze") })
}

func TestNoSessionSeesATenantsRootAmongTheToolchains(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	shown := testkit.Dir(t, "-- open --\nplain\n-- theirs/file --\nswordfish")
	s := start(t, func(c *setup) { c.Sandbox = host.Sandbox{Kind: sandbox.Bubblewrap, Expose: []string{shown}} })
	s.admin.post("/v1/tenants", fmt.Sprintf(`{"id": "other", "roots": [%q]}`, filepath.Join(shown, "theirs"))).has(201)
	s.tenant("acme", "").open().call("execute", fmt.Sprintf(`{"argv": ["cat", "%s/open", "%[1]s/theirs/file"]}`, shown)).
		has(200, "plain").lacks("swordfish")
}

func TestAVisitorIsHeldToItsShare(t *testing.T) {
	s := start(t, playground)
	v := s.visitor()
	n := v.session(v.order(""))
	n.call("nothing", strings.Repeat(" ", 65<<10)).has(413)
	equal(t, together(16, func(int) answer { return n.call("nothing", strings.Repeat(" ", 64<<10)) }), map[int]int{200: 15, 429: 1})
	for range 20 {
		n.stream("")
	}
	n.get("/stream").has(429, "streams open")
}

func TestAVisitorsTokenEndsWithThePlayground(t *testing.T) {
	first := start(t, playground)
	v := first.visitor()
	n := v.session(v.order(""))
	plain := start(t, func(c *setup) { c.DataDir = first.service.DataDir })
	plain.as(n.token).get(n.path + "/tools").has(401)
}

func TestAStartFinishesADeletionThatACrashCutShort(t *testing.T) {
	first := start(t)
	first.tenant("acme", "").open()
	_, err := first.database().Exec(t.Context(), `DELETE FROM conversations`)
	must(t, err)
	start(t, func(c *setup) { c.DataDir = first.service.DataDir }).holds(0)
}

func TestAVisitorsTokensAreForItsWholeSession(t *testing.T) {
	s := start(t, playground)
	v := s.visitor()
	n := v.session(v.order(""))
	n.run("spend 199990")
	equal(t, n.run("list_files {}").StoppedBy, agent.TokenBudget)
	n.send("more").has(429, "has used its 200000 tokens")
}

func TestATenantReadsItsOwnHooksFailureAndNotTheOperators(t *testing.T) {
	const hooks = "schema: 1\nhooks: [{name: broken, tools: [%s], command: [sh, -c, 'echo %s >&2; exit 1']}]"
	s := start(t)
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n"+fmt.Sprintf(hooks, "list_files", "swordfish"))
	testkit.Write(t, s.source, "-- .basis/hooks.yaml --\n"+fmt.Sprintf(hooks, "search", "its-own-words"))
	acme := s.tenant("acme", "")
	n := acme.open()
	n.call("list_files", "{}").has(200, `"outcome":"denied"`, "log says why").lacks("swordfish")
	n.call("search", `{"pattern": "x"}`).has(200, "its-own-words")
	acme.get("/calls").has(200, "log says why").lacks("swordfish")
}

func TestLongCommandsHoldUpNoHookAndAQueuedCallSaysItDidNotRun(t *testing.T) {
	s := start(t, func(c *setup) {
		c.Sandbox.MaxPrograms = 1
		testkit.Write(t, c.ConfigDir, "-- hooks.yaml --\n"+
			`{schema: 1, hooks: [{name: h, tools: [list_files], command: [echo, '{"decision": "allow"}'], timeout_ms: 60000}]}`)
	})
	acme := s.tenant("acme", "")
	busy, n := acme.open(), acme.open()
	busy.send(`execute {"argv": ["sh", "-c", "touch began; sleep 600"], "timeout": 600}`).has(202)
	testkit.Eventually(t, "it has the one place", func() bool { return len(s.files("tenants/acme/work/*/began")) > 0 })
	n.call("list_files", "{}").has(200, `"outcome":"ok"`)

	// A call can be cancelled a moment before it joins the queue.
	events := n.stream("")
	testkit.Eventually(t, "a call is cancelled in the queue", func() bool {
		n.send(`execute {"argv": ["true"]}`).has(202)
		events.until(agent.ToolStarted)
		n.post("/cancel", "").has(200)
		return strings.HasPrefix(events.until(agent.ToolCompleted).Output, "not run: the program was still waiting")
	})
	busy.post("/cancel", "").has(200)
}

func TestAModelsRefusalIsNotCalledSilence(t *testing.T) {
	s := start(t, func(c *setup) {
		c.Provider = &hosttest.Model{Script: func(context.Context, model.Request) (model.Reply, error) {
			return model.Reply{}, &model.Error{Status: 401, Message: "swordfish"}
		}}
	})
	equal(t, s.tenant("acme", "").open().run("hello").Error, "the request to the server's model failed; the server's log says why")
}
