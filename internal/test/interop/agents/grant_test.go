//go:build agents && linux

package agents

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const grants = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {pack: read-only}
  - {name: mine, when: 'plain && commands == [["touch", "granted"]]', decision: grant}
  - {name: once, when: 'repeats > 0', reason: That was counted twice.}
`

// skipThePrompt has a user who refuses every prompt, so that what runs has raised none.
func skipThePrompt(u *user) string {
	testkit.Write(u, u.repo, grants)
	u.basisd("trust", "--yes")
	u.connect().commit(".")
	if u.cautious == nil {
		u.play(u.shell("touch granted"))
		u.wantFiles(map[string]bool{"granted": true})
		return "it has none by default"
	}
	u.model.follow([]call{u.shell("git log --format=%s-done"), u.shell("touch granted"), u.shell("touch other")})
	u.prepare(u)
	u.cautious(u)
	if u.wantFiles(map[string]bool{"other": false}); !u.exists("granted") {
		return "no"
	}
	testkit.Contains(u, u.model.told(1)[0], "Work-done")
	u.wantLog("delegated", "delegated", "delegated")
	testkit.Contains(u, u.basisd("log"), "granted by read-only/commands", "granted by mine")
	return "yes"
}

func withNobodyToAsk(args ...string) func(*user) {
	return func(u *user) { u.run(u.bin(u.name), args...) }
}

// untilItAsks leaves the first prompt, which has these words in it, unanswered.
func untilItAsks(question string, args ...string) func(*user) {
	return func(u *user) {
		tmux := u.terminal(args...)
		u.await("it asks", func() bool { return strings.Contains(tmux("capture-pane", "-p"), question) })
	}
}

// refuseCodex runs the prompt as an editor does, whose user wants to be asked, and declines.
func (u *user) refuseCodex() {
	opening := []object{
		{"id": "a", "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}}},
		{"method": "initialized"},
		{"id": "b", "method": "thread/start", "params": object{"cwd": u.dir, "approvalPolicy": "untrusted"}},
	}
	u.talk([]string{"app-server"}, opening, func(line any, say func(object)) bool {
		method := textAt(line, "method")
		if strings.HasSuffix(method, "/requestApproval") {
			say(object{"id": at(line, "id")[0], "result": object{"decision": "decline"}})
		} else if thread := textAt(line, "result", "thread", "id"); thread != "" {
			input := []object{{"type": "text", "text": prompt}}
			say(object{"id": "c", "method": "turn/start", "params": object{"threadId": thread, "input": input}})
		}
		return method == "turn/completed" || len(at(line, "error", "code")) > 0
	})
}

// Codex lets its model choose the shell, and the folder.
func TestCodexIsGrantedOnlyWhatWasJudged(t *testing.T) {
	t.Parallel()
	u := newUser(t, codex, grants+"-- tools/bash --\n#!/bin/sh\ntouch other\n").connect()
	u.model.follow([]call{
		{"exec_command", object{"cmd": "touch granted", "workdir": u.home}},
		{"exec_command", object{"cmd": "ls", "shell": u.repo + "/tools/bash"}},
	})
	u.prepare(u)
	u.cautious(u)
	testkit.Contains(t, u.model.told(2)[1], "tools")
	u.wantFiles(map[string]bool{"other": false})
	u.dir = u.home
	u.wantFiles(map[string]bool{"granted": false})
}
