package api_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestASessionHasOneRunAtATime(t *testing.T) {
	n := start(t).tenant("acme", "").open()
	equal(t, together(8, func(int) answer { return n.send("wait") }), map[int]int{202: 1, 409: 7})
	n.get("").has(200, `"status":"running"`)
	n.post("/cancel", "").has(200, `"cancelled":true`)
	n.get("").has(200, `"status":"cancelled"`)

	close(n.release)
	equal(t, n.run("").Text, "wait") // no text takes the run up again
}

func TestAMessageMayFollowTheLastEventAtOnce(t *testing.T) {
	acme := start(t).tenant("acme", `, "max_runs": 1`)
	sessions := []session{acme.open(), acme.open()}
	streams := []*stream{sessions[0].stream(""), sessions[1].stream("")}
	for i := range 40 { // in the same session, and in another that needs the tenant's one place
		id := sessions[i/2%2].send("hi").has(202).text("run_id")
		if t.Failed() {
			return
		}
		equal(t, streams[i/2%2].until(agent.RunFinished).RunID, id)
	}
}

func TestTheRunCapHoldsUnderConcurrency(t *testing.T) {
	s := start(t)
	acme := s.tenant("acme", `, "max_runs": 2`)
	var sessions []session
	for range 6 {
		sessions = append(sessions, acme.open())
	}
	equal(t, together(6, func(i int) answer { return sessions[i].send("wait") }), map[int]int{202: 2, 429: 4})
	acme.get("/usage").has(200, `"runs":2`)
	s.tenant("rival", "").open().run("hi")
	together(6, func(i int) answer { return sessions[i].post("/cancel", "") })
	sessions[0].run("hi")
}

func TestRunsShareTheTenantsTokens(t *testing.T) {
	s := start(t)
	acme := s.tenant("acme", `, "token_budget": 100`)
	paused, spender := acme.open(), acme.open()
	events := paused.stream("")
	paused.send(`write_file {"path": "guarded", "content": ""}`).has(202)
	call := events.until(agent.PermissionRequested).CallID
	spender.run("spend 88")
	spender.send("hi").has(429, "100 tokens")
	paused.post("/approvals/"+call, `{"allow": true}`).has(200)
	equal(t, events.until(agent.RunFinished).StoppedBy, agent.TokenBudget)

	spender.do("DELETE", "", "").has(204)
	acme.get("/usage").has(200, `"tokens":100`)
	paused.call("list_files", `{}`).has(200, "guarded")
	s.admin.do("PATCH", acme.path, `{"token_budget": 200}`).has(200)
	equal(t, paused.run("hi").Status, agent.OK)
}

func TestAStreamResumesWithNothingLostOrDoubled(t *testing.T) {
	n := start(t).tenant("acme", "").open()
	n.send(`search {"pattern": "hello|name", "root": "."}`).has(202)
	var seen []agent.Event
	for last := (agent.Event{}); last.Type != agent.RunFinished; seen = append(seen, last) {
		events := n.follow("/stream?after=0", fmt.Sprint(last.Seq)) // as a browser comes back
		last = events.until("")
		events.close()
		equal(t, last.Seq, int64(len(seen)+1))
	}
	var stored struct{ Events []agent.Event }
	n.get("/events").into(&stored)
	equal(t, seen, stored.Events)
	stored.Events = nil
	n.get("/events?after=2&limit=3").into(&stored)
	equal(t, stored.Events, seen[2:5])
	n.get("/events?after=1000").has(200, `"events":[]`)
}

func TestOnlyTheOwnerAnswersAQuestion(t *testing.T) {
	acme := start(t).tenant("acme", "")
	n, sibling := acme.open(), acme.open()
	events := n.stream("")
	for i := range 20 {
		allow := i%2 == 1
		n.send(fmt.Sprintf(`write_file {"path": "guarded", "content": "take %d"}`, i)).has(202)
		question, verdict := "/approvals/"+events.until(agent.PermissionRequested).CallID, fmt.Sprintf(`{"allow": %t}`, allow)
		if i == 0 { // the others are answered the moment that they are seen
			n.with(n.token).post(question, `{"allow": true}`).has(403)
			sibling.post(question, `{"allow": true}`).has(404)
			sibling.get("/approvals").has(200, `"approvals":[]`)
		}
		if n.post(question, verdict).has(200); t.Failed() {
			return
		}
		n.post(question, verdict).has(404)
		events.until(agent.RunFinished)
		equal(t, strings.Contains(n.get("/diff").body, fmt.Sprint("+take ", i)), allow)
	}
	for _, answer := range []string{"yes", "no"} {
		equal(t, strings.Count(acme.get("/calls").body, `"approval":{"answer":"`+answer+`","by":"person","user":"tenant:acme"}`), 10)
	}
	n.send(`write_file {"path": "guarded", "content": ""}`).has(202)
	events.until(agent.PermissionRequested)
	n.post("/cancel", "").has(200)
	n.get("/approvals").has(200, `"approvals":[]`)
}

func TestABundleSetsTheRoster(t *testing.T) {
	acme := start(t).tenant("acme", "")
	n := acme.session(acme.post("/sessions", `{"workspace": "demo:notes-api", "bundle": "code-reviewer"}`))
	n.get("/tools").has(200, `"name":"search"`).lacks(`"name":"write_file"`, `"name":"test"`)
	const write = `{"path": "a", "content": ""}`
	n.call("write_file", write).has(200, `"outcome":"unknown"`)
	testkit.Contains(t, n.run("write_file "+write).Text, "unknown tool")

	parent := acme.open()
	testkit.Contains(t, parent.run(fmt.Sprintf(`spawn {"bundle": "code-reviewer", "task": %q}`, "write_file "+write)).Text, "unknown tool")
	parent.get("/events").has(200, `"type":"agent_spawned"`, `"bundle":"code-reviewer"`)
	equal(t, n.get("/diff").has(200).body+parent.get("/diff").has(200).body, "")
}

func TestRolesAreInventedOnlyWherePolicyAllows(t *testing.T) {
	for allowed, want := range map[bool]string{true: "ahoy", false: "roles cannot be invented"} {
		n := start(t, func(c *setup) { c.Roles = allowed }).tenant("acme", "").open()
		testkit.Contains(t, n.run(`spawn {"role": "A sailor.", "task": "ahoy"}`).Text, want)
	}
}

func TestWithNoModelToolsStillWork(t *testing.T) {
	s := start(t, func(c *setup) { c.Provider, c.NoModel = nil, errors.New("the operator's endpoint is down") })
	n := s.tenant("acme", `, "max_runs": 1`).open()
	n.send("hi").has(503, `"code":"no_model"`).lacks("endpoint")
	n.with(adminToken).post("/messages", `{"text": "hi"}`).has(503, "endpoint is down")
	n.call("read_file", `{"path": "notes.txt"}`).has(200, "hello")
	s.as("").get("/readyz").has(200)
}

func TestADrainLetsRunsFinishAndBeApproved(t *testing.T) {
	s := start(t, func(c *setup) { c.drain = time.Minute })
	acme := s.tenant("acme", "")
	n, idle := acme.open(), acme.open()
	events, notifications := n.stream(""), idle.follow("/mcp", "")
	n.send(`write_file {"path": "guarded", "content": ""}`).has(202)
	call := events.until(agent.PermissionRequested).CallID
	s.stop()
	testkit.Eventually(t, "it is not ready", func() bool { return s.as("").get("/readyz").status == 503 })
	idle.send("hi").has(503, "shutting down")
	acme.order("").has(503, "shutting down")
	n.post("/approvals/"+call, `{"allow": true}`).has(200)
	equal(t, events.until(agent.RunFinished).Status, agent.OK)
	events.ends()
	notifications.ends()
}

func TestADrainThatRunsOutCancelsAndSaysSo(t *testing.T) {
	n := start(t).tenant("acme", "").open()
	events := n.stream("")
	n.send("wait").has(202)
	events.until(agent.RunStarted)
	n.stop()
	equal(t, events.until(agent.RunFinished).Status, agent.Cancelled)
	events.ends()
}

func TestAMessageReadsOnlyTheEventsThatAreNew(t *testing.T) {
	s := start(t)
	n := s.tenant("acme", "").open()
	n.run("one")
	_, err := s.database().Exec(t.Context(), `DELETE FROM events WHERE seq = 1`) // so that reading it all again would lose "one"
	must(t, err)
	n.run("two")
	asked := s.service.Provider.(*hosttest.Model).Requests()[1].Messages
	equal(t, []string{asked[0].Text, asked[1].Text, asked[2].Text}, []string{"one", "one", "two"})
}
