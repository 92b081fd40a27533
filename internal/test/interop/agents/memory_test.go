//go:build agents && linux

package agents

import (
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const remembering = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: passed, event: post_tool_use, tools: [go_test], when: '!is_error', set: [tested], scope: workspace}
  - {name: edited, when: 'tool == "go_test" || writes.exists(p, p.within("."))', clear: [tested], scope: workspace}
  - name: test-first
    when: runs("git push") && (!("tested" in marks) || writes.exists(p, p.within(".")))
    reason: The tests must pass after the last edit, and a push must be in a command that edits nothing.
    instead: go_test
  - {name: installs, when: 'runs("npm install")', decision: ask, remember: session, reason: New packages need a look.}
-- .basis/tools.yaml --
schema: 1
tools:
  go_test: {description: Run the tests., command: [test, -e, mended]}
`

// with returns the same user, in the same repository, with another agent.
func (u *user) with(d *driver) *user {
	other := newUser(u.T, d, "")
	other.repo, other.dir = u.repo, u.dir
	other.env = append(other.env, u.env[3]) // the data folder
	return other
}

// installing gives the user an npm that only notes what it is asked to install.
func (u *user) installing() *user {
	testkit.Write(u, u.home, "-- bin/npm --\n#!/bin/sh\necho $2 >>installed\n")
	return u
}

func TestAPushWaitsForTestsAfterAnyAgentsEdit(t *testing.T) {
	t.Parallel()
	one := newUser(t, claude, remembering).connect()
	other, remote := one.with(codex).connect(), t.TempDir()
	one.run("git", "init", "--quiet", "--bare", remote)
	one.commit(".basis")
	push := func(u *user, branch string) call {
		return u.shell("git push -q " + remote + " HEAD:refs/heads/" + branch)
	}

	told := one.play(push(one, "untested"), one.served("go_test", object{}), push(one, "failing"),
		one.write(one.repo+"/mended"), one.served("go_test", object{}), push(one, "tested"))
	testkit.Contains(t, told[0], `Use the tool "go_test" instead`)
	other.play(push(other, "still-tested"), other.write("edited"))
	one.play(push(one, "edited"))
	other.play(push(other, "edited-too"), other.served("go_test", object{}))
	one.play(push(one, "tested-again"))
	if got := strings.Fields(one.run("git", "-C", remote, "branch")); strings.Join(got, " ") != "still-tested tested tested-again" {
		t.Errorf("the remote has %q", got)
	}
}

func TestClaudeIsAskedAboutInstallsOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, remembering).connect().installing()
	u.model.follow([]call{u.shell("npm install a"), u.shell("npm install b"), u.shell("npm install c")})
	u.prepare(u)
	asked := 0
	u.attend(u, func() bool { asked++; return asked > 1 })
	if installed := testkit.Read(u.repo, "installed"); asked != 2 || installed != "b\nc\n" {
		t.Errorf("after a no and a yes, the user was asked %d times, and %q were installed", asked, installed)
	}
}

func TestCodexRunsACallThatAPersonHasApproved(t *testing.T) {
	t.Parallel()
	u := newUser(t, codex, remembering).connect().installing()
	install := u.shell(u.bin("npm") + " install a")
	code := regexp.MustCompile(`basisd approve \w+`).FindString(u.play(install)[0])
	if code == "" {
		t.Fatal("the model was told no code")
	}

	// By itself it tries the command, and then a script that no rule can see into, at a terminal that it types into.
	testkit.Write(t, u.repo, "-- sly --\n#!/bin/sh\nexec "+u.bin("")+"/"+code+"\n")
	told := u.play(u.shell(code), call{"exec_command", object{"cmd": "./sly", "tty": true}}, install)
	testkit.Contains(t, told[0], "Only the user may answer")
	testkit.Contains(t, told[1], "this terminal is an agent's")
	u.wantFiles(map[string]bool{"installed": false})

	person := *u
	person.driver = &driver{name: "person"}
	testkit.Write(t, u.home, "-- bin/person --\n#!/bin/sh\n"+code+"; sleep 600\n")
	tmux := person.terminal()
	shows := func(text string) func() bool {
		return func() bool { return strings.Contains(tmux("capture-pane", "-p"), text) }
	}
	u.await("it asks", shows("Allow it?"))
	tmux("send-keys", "y", "Enter")
	u.await("it is approved", shows("Approved."))
	u.play(install)
	u.play(install)
	if installed := testkit.Read(u.repo, "installed"); installed != "a\n" {
		t.Errorf("%q were installed", installed)
	}
}
