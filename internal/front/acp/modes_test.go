package acp_test

import (
	"fmt"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

const policy = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: locked, when: '"locked" in writes', reason: Never.}
  - {name: careful, when: '"careful" in writes', decision: ask, reason: "Sure?"}
  - {name: redirect, tools: [write_file], timeout_ms: 60000, command: [./redirect]}
-- redirect --
#!/bin/sh
if grep -q '"path":"detour"'
then echo '{"decision":"modify","input":{"path":"careful","content":"rewritten"}}'
else echo '{"decision":"allow"}'
fi
`

func write(file string) string { return fmt.Sprintf(`write_file {"path":%q,"content":"x"}`, file) }

func TestNoModeLoosensThePolicy(t *testing.T) {
	// The user allows whatever is asked. Each letter is a file: Written, Asked about and written, or Not written.
	for _, tc := range []struct{ mode, standing, plainCarefulLocked string }{
		{"default", "prompt", "WAN"}, {"default", "always", "WWN"}, {"default", "never", "WNN"},
		{"ask", "prompt", "AAN"}, {"ask", "always", "AAN"}, {"ask", "never", "ANN"},
		{"read-only", "prompt", "NNN"}, {"read-only", "always", "NNN"},
	} {
		t.Run(tc.mode+" "+tc.standing, func(t *testing.T) {
			b := newBed(t, policy)
			if tc.standing != "prompt" {
				b.config.Standing = host.StandingAnswer(tc.standing == "always")
			}
			c := b.connect()
			session := c.newSession()
			c.setMode(session, tc.mode) // and do not wait
			for i, file := range []string{"plain", "careful", "locked"} {
				id, want := c.say(session, write(file)), tc.plainCarefulLocked[i]
				if want == 'A' {
					c.choose(c.question(), "allow")
				}
				if said := c.stops(id, "end_turn"); (b.File(file) == "") != (want == 'N') {
					t.Errorf("%s: want %c:%s", file, want, said)
				}
				a, by := b.Audit()[i].Approval, ""
				if want == 'A' {
					by = "person"
				} else if file == "careful" && tc.mode != "read-only" {
					by = "flag"
				}
				if (a == nil) != (by == "") || a != nil && (a.By != by || (a.Answer == "no") != (want == 'N')) {
					t.Errorf("%s: the approval is %+v", file, a)
				}
			}
			testkit.Contains(t, c.turn(session, "list_files {}"), "completed")
		})
	}
}

func TestAnApprovalIsForOneCallAndShowsItsFinalInput(t *testing.T) {
	c := newBed(t, policy).connect()
	id := c.say(c.newSession(), write("detour"), write("detour"))
	q := c.question()
	testkit.Contains(t, string(q.Params), `"rawInput":{"path":"careful","content":"rewritten"}`, `"title":"write_file careful"`,
		`"locations":[{"path":"`+c.Dir+`/careful"}]`, `"kind":"edit"`, "Sure?", "allow_once", "reject_once")
	c.choose(q, "allow")
	c.choose(c.question(), "reject")
	testkit.Contains(t, c.stops(id, "end_turn"), "pending\n  in_progress\n  completed", "pending\n  failed", "approval was refused")
	equal(t, c.File("careful"), "rewritten")
}

func TestAnythingButAYesDenies(t *testing.T) {
	for name, answer := range map[string]func(*client, string, message){
		"unknown option": func(c *client, _ string, q message) { c.choose(q, "allow_always") },
		"cancelled": func(c *client, _ string, q message) {
			c.write(object{"id": q.ID, "result": object{"outcome": object{"outcome": "cancelled"}}})
		},
		"empty": func(c *client, _ string, q message) { c.write(object{"id": q.ID, "result": object{}}) },
		"error": func(c *client, _ string, q message) {
			c.write(object{"id": q.ID, "error": object{"code": -32601, "message": "Method not found"}})
		},
		"too late":   func(c *client, session string, q message) { c.cancel(session); c.choose(q, "allow") },
		"unanswered": func(c *client, _ string, _ message) { c.hangUp() },
	} {
		t.Run(name, func(t *testing.T) {
			c := newBed(t, "").connect()
			session := c.newSession()
			c.setMode(session, "ask")
			id := c.say(session, write("plain"))
			answer(c, session, c.question())
			c.result(id)
			testkit.Contains(t, c.updates(), "failed")
			if log := c.Audit(); c.File("plain") != "" || len(log) != 1 || log[0].Decision != "deny" {
				t.Errorf("the call was not denied: %+v", log)
			} else if log[0].Approval != nil && name != "unknown option" {
				t.Errorf("nobody answered, and the log has %+v", log[0].Approval)
			}
		})
	}
}

func TestAModeHoldsFromTheNextCallAndForSubagents(t *testing.T) {
	c := newBed(t, policy).connect()
	session := c.newSession()
	id := c.say(session, write("careful"), fmt.Sprintf(`spawn {"task":%q}`, write("second")), write("third"))
	q := c.question()
	c.setMode(session, "ask")
	c.choose(q, "allow")
	q = c.question()
	testkit.Contains(t, string(q.Params), "[subagent 1] write_file second")
	c.setMode(session, "read-only")
	c.choose(q, "reject")
	testkit.Contains(t, c.stops(id, "end_turn"), "denied: the user confirms", `unknown tool "write_file"`)
	equal(t, c.File("careful")+c.File("second")+c.File("third"), "x")
}
