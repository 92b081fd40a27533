package acp_test

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/test/testkit"
)

const notes = "-- notes.txt --\n```\n"

func TestAConversationIsShownLiveAndAgainByTheNextServer(t *testing.T) {
	b := newBed(t, notes)
	c := b.connect()
	session := c.newSession()
	equal(t, c.turn(session, `read_file {"path":"notes.txt"}`, `nope {"n":9007199254740993}`, `spawn {"task":"list_files {}"}`), `
read: read_file notes.txt {"path":"notes.txt"} at ROOT/notes.txt
  in_progress
  completed "''''\n1\t'''\n''''"
other: nope {"n":9007199254740993} {"n":9007199254740993}
  in_progress
  failed "'''\nunknown tool \"nope\"\n'''"
think: spawn list_files {} {"task":"list_files {}"}
  in_progress
search: [subagent 1] list_files {}
  in_progress
  completed "'''\nnotes.txt\n'''"
  completed "'''\nheard: notes.txt\n'''"
agent: heard: heard: notes.txt`)

	second := c.newSession()
	c.turn(second, `execute {"argv":["true","a b"]}`)
	c.hangUp()

	c = b.connect()
	list := c.result(c.start("session/list", object{"cwd": b.Dir + "/"}))
	testkit.Contains(t, list, session, second, `"cwd":"`+b.Dir+`/"`, `"title":"execute {`, `"updatedAt":"2`)
	equal(t, c.result(c.start("session/list", object{"cwd": t.TempDir()})), `{"sessions":[]}`)
	c.refused(c.start("session/load", object{"sessionId": second, "cwd": t.TempDir()}), -32602, "belongs to the workspace "+b.Dir)
	c.result(c.load(second))
	equal(t, c.updates(), `
user: execute {"argv":["true","a b"]}
execute: execute true "a b" {"argv":["true","a b"]}
  completed "'''\n{\"exit_code\":0,\"stdout\":\"\",\"stderr\":\"\"}\n'''"
agent: heard: {"exit_code":0,"stdout":"","stderr":""}`)
	c.result(c.start("session/resume", object{"sessionId": session, "cwd": b.Dir}))
	equal(t, c.turn(session, "more"), "\nagent: heard: more")
}

func TestASessionWithNoPrompt(t *testing.T) {
	b := newBed(t, "")
	c := b.connect()
	kept, lost := c.newSession(), c.newSession()
	c.refused(c.start("session/load", object{"sessionId": lost, "cwd": t.TempDir()}), -32602, "belongs to")
	c.result(c.setMode(kept, "read-only"))
	testkit.Contains(t, c.result(c.load(kept)), `"currentModeId":"read-only"`)
	equal(t, c.result(c.start("session/list", object{})), `{"sessions":[]}`)
	equal(t, c.turn(kept, "hello"), "\nagent: heard: hello")

	c = b.connect()
	c.result(c.load(kept))
	c.refused(c.load(lost), -32002, "stored from its first prompt")
}

func TestLoadingEndsTheCallsOfAProcessThatDied(t *testing.T) {
	b := newBed(t, "")
	store := b.config.Store
	must(t, store.Create(t.Context(), agent.Conversation{ID: "dead", Workspace: b.Dir}))
	driver, err := store.Drive(t.Context(), "dead")
	must(t, err)
	must(t, driver.Append(t.Context(),
		agent.Event{Seq: 1, Type: agent.RunStarted, Header: &agent.Header{}, Text: "go"},
		agent.Event{Seq: 2, Type: agent.AssistantMessage, Calls: []agent.ToolCall{{ID: "a", Tool: "deploy", Input: []byte("{}")}}}))
	driver.Release()
	c := b.connect()
	c.result(c.load("dead"))
	testkit.Contains(t, c.updates(), "other: deploy {}\n  failed", "interrupted")
}

var must = testkit.Must

func TestStopReasons(t *testing.T) {
	const twice = "list_files {}\nlist_files {}"
	for name, tc := range map[string]struct {
		budget               agent.Budget
		prompt, reason, note string
	}{
		"refusal":  {agent.Budget{}, "refuse", "refusal", "agent: heard"},
		"output":   {agent.Budget{}, "ramble", "max_tokens", "Stopped by output_limit"},
		"tokens":   {agent.Budget{Tokens: 5}, twice, "max_tokens", "Stopped by token_budget"},
		"calls":    {agent.Budget{ToolCalls: 1}, twice, "max_turn_requests", "Stopped by tool_budget"},
		"deadline": {agent.Budget{Time: 1}, "stall", "max_turn_requests", "Stopped by deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, "")
			b.config.Budget = tc.budget
			c := b.connect()
			testkit.Contains(t, c.stops(c.say(c.newSession(), tc.prompt), tc.reason), tc.note)
		})
	}
}

func TestASecondPromptIsRefusedAndCancelEndsTheFirst(t *testing.T) {
	c := newBed(t, "").connect()
	session := c.newSession()
	first := c.say(session, "stall")
	c.refused(c.say(session, "me too"), -32600, "has a run going")
	c.refused(c.load(session), -32600, "has a run going")
	c.awaitUpdate("thinking")
	testkit.Contains(t, c.turn(c.newSession(), "next door"), "heard: next door")
	c.cancel(session)
	c.stops(first, "cancelled")

	for range 20 { // on the prompt's heels
		id := c.say(session, "stall")
		c.cancel(session)
		c.stops(id, "cancelled")
	}
	c.cancel(session)
	// The model is also told of the last cancelled prompt, if that got as far as being stored and no further.
	if got := c.turn(session, "hello"); !strings.HasSuffix(got, "hello") || strings.Contains(got, "stall") {
		t.Errorf("after a cancel with nothing to end, the answer was %q", got)
	}
}

const commands = `
-- .basis/templates/review.md --
---
description: Review a file
argument-hint: FILE
---
Review $1.
-- .basis/skills/release/SKILL.md --
---
name: release
description: Cut a release
---
Tag it.
`

func TestResources(t *testing.T) {
	c := newBed(t, commands).connect()
	session := c.newSession()
	send := func(blocks ...object) int {
		return c.start("session/prompt", object{"sessionId": session, "prompt": blocks})
	}
	text := func(text string) object { return object{"type": "text", "text": text} }
	link := func(uri string) object { return object{"type": "resource_link", "name": "n", "uri": uri} }
	embedded := object{"type": "resource", "resource": object{"uri": "file:///a.go#L2", "text": "it's\n```\n"}}
	const attached = "\n\nThe user attached \"/a.go#L2\":\n''''\nit's\n'''\n''''"

	equal(t, c.stops(send(text("see"), link("file:///my%20repo/a.go"), text(" and "), link("zed://thread/1")), "end_turn"),
		"\nagent: heard: see @/my repo/a.go and @zed://thread/1")
	equal(t, c.stops(send(text("mend "), embedded), "end_turn"), "\nagent: heard: mend @/a.go#L2"+attached)
	equal(t, c.stops(send(text("/review "), embedded), "end_turn"), "\nagent: heard:  Review @/a.go#L2."+attached)
	c.refused(send(text("look"), object{"type": "image", "data": "", "mimeType": "image/png"}), -32602, "block 2")
}

func TestCommandsFollowTheFiles(t *testing.T) {
	c := newBed(t, commands).connect()
	session := c.newSession()
	testkit.Contains(t, string(c.awaitUpdate("available_commands_update").Params), session,
		`"description":"Cut a release","name":"release"`, `"input":{"hint":"FILE"},"name":"review"`)
	if first := c.all(func(message) bool { return true })[0]; !strings.Contains(string(first.Result), session) {
		t.Errorf("the client heard of the session before it knew the id: %s", first.Params)
	}
	testkit.Write(t, c.Dir, "-- .basis/templates/tidy.md --\nTidy up.")
	c.awaitUpdate(`"name":"tidy"`)
	testkit.Contains(t, c.turn(session, "/tidy"), "heard: Tidy up.")
}
