//go:build agents && linux

package agents

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

// tested is a repository whose tests pass until it has a file called broken.
var tested = strings.Replace(repository, "tools:\n", `tools:
  go_test:
    description: Run the tests.
    input_schema: {type: object}
    command: [sh, -c, 'if [ -e broken ]; then echo FAIL; exit 1; fi; echo PASS']
`, 1)

const ranIn = "basisd ran this in"

// wantSessions checks the sessions of the logged commands and of basisd's tools, lettered in the order in which they first appear.
func (u *user) wantSessions(want string) {
	u.Helper()
	var got string
	var seen []string
	log := u.basisd("log", "--json", "--all")
	for line := range strings.Lines(log) {
		var c audit.Call
		if u.must(json.Unmarshal([]byte(line), &c)); c.Foreign != nil && c.Foreign.Like != "execute" {
			continue
		}
		if c.Agent != u.name || c.Session == "" {
			u.Errorf("a call is not in a session of %s: %s", u.name, line)
		}
		if !slices.Contains(seen, c.Session) {
			seen = append(seen, c.Session)
		}
		got += string(rune('a' + slices.Index(seen, c.Session)))
	}
	if got != want {
		u.Errorf("the sessions are %q, want %q:\n%s", got, want, log)
	}
}

func TestOurToolsAreInTheAgentsSession(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, d, tested).connect()
			both := []call{u.shell("true"), u.served("go_test", object{})}
			u.model.side = both
			u.play(slices.Concat(both, u.subagent, both[1:])...)
			switch d {
			case pi: // it has no subagents
				u.wantSessions("aaa")
			case copilot, opencode: // a subagent has a session of its own
				u.wantSessions("aabba")
			default:
				u.wantSessions("aaaaa")
			}
		})
	}
}

func TestClaudeTakesOurToolsIntoAWorktree(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, tested).connect()
	u.commit(".")
	test := u.served("go_test", object{})
	told := u.play(call{"EnterWorktree", object{"name": "w"}}, u.shell("touch broken"), test,
		u.served("mark", object{"name": "allowed"}), u.served("mark", object{"name": "db/migrations/002.sql"}),
		call{"ExitWorktree", object{"action": "keep"}}, test)
	testkit.Contains(t, told[2], "FAIL")
	testkit.Contains(t, told[4], "Those have been run")
	testkit.Contains(t, told[6], "PASS")
	u.wantFiles(map[string]bool{".claude/worktrees/w/allowed": true, "allowed": false, ".claude/worktrees/w/db/migrations/002.sql": false})
	u.wantSessions("aaaaa")
	if strings.Contains(u.model.sent(), ranIn) {
		t.Errorf("a result says where it ran, though that was never in doubt: %q", told)
	}
}

func TestClaudeSharesMarksWithOurToolsInAWorktree(t *testing.T) {
	t.Parallel()
	const gate = `  - {name: passed, event: post_tool_use, tools: [go_test], when: '!is_error', set: [tested]}
  - {name: gate, when: 'writes.exists(p, p.glob("**/shipped")) && !("tested" in marks)', reason: Test first.}
`
	u := newUser(t, claude, strings.Replace(tested, "-- rename --", gate+"-- rename --", 1)).connect()
	u.commit(".")
	test, ship := u.served("go_test", object{}), u.shell("touch shipped")
	u.play(call{"EnterWorktree", object{"name": "w"}}, u.shell("touch broken"), test, ship, u.shell("rm broken"), test, ship)
	u.wantLog("delegated", "error", "denied by gate", "delegated", "ok", "delegated")
	u.wantFiles(map[string]bool{".claude/worktrees/w/shipped": true})
}

// The two calls have one input and one id, and a hook of the user's holds each until both are on their way.
func TestClaudeTwiceMakesOneCallAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, tested).connect()
	u.commit(".")
	const meet = `mkdir -p ~/met; touch ~/met/$$; until [ $(ls ~/met | wc -l) -ge 2 ]; do sleep 0.05; done`
	u.settle(".claude/settings.json", object{"hooks": object{"PreToolUse": []object{
		{"matcher": "mcp__basisd__go_test", "hooks": []object{{"type": "command", "command": meet}}},
	}}})
	other := *u
	other.env, other.model = slices.Clone(u.env), newModel(t, claude.dialect)
	test := u.served("go_test", object{})
	var moved []string
	var running sync.WaitGroup
	running.Go(func() { moved = other.play(call{"EnterWorktree", object{"name": "w"}}, u.shell("touch broken"), test) })
	stayed := u.play(u.shell("true"), u.shell("true"), test)
	running.Wait()
	testkit.Contains(t, moved[2], "FAIL")
	testkit.Contains(t, stayed[2], "PASS")
}

func TestClaudeClearsAndResumes(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, tested).connect()
	both := []call{u.served("go_test", object{}), u.shell("true")}
	u.model.follow(both)
	u.prepare(u)
	typed := func(text string) object {
		return object{"type": "user", "message": object{"role": "user", "content": text}}
	}
	next := []string{"/clear", prompt}
	args := append([]string{"-p", "--input-format", "stream-json", "--output-format", "stream-json"}, claudeAllows...)
	typeNext := func(line any, say func(object)) bool {
		if textAt(line, "type") != "result" {
			return false
		} else if len(next) == 0 {
			return true
		}
		say(typed(next[0]))
		next = next[1:]
		return false
	}
	u.talk(args, []object{typed(prompt)}, typeNext)
	u.wantSessions("aabb")

	first := textAt(firstRecord(u), "session")
	u.model.follow(slices.Concat(both, both))
	u.run(u.bin(u.name), append([]string{"--resume", first}, u.unattended...)...)
	u.wantSessions("aabbaa")
}

func firstRecord(u *user) (record any) {
	line, _, _ := strings.Cut(u.basisd("log", "--json", "--all"), "\n")
	u.must(json.Unmarshal([]byte(line), &record))
	return record
}

// Codex names a folder in each command, and its hook is always told the one where it started.
func TestCodexIsToldWhereOurToolRan(t *testing.T) {
	t.Parallel()
	u := newUser(t, codex, tested).connect()
	u.commit(".")
	test := u.served("go_test", object{})
	told := u.play(test, u.shell("git worktree add --quiet ../beside && cd ../beside && touch broken"), test)
	if strings.Contains(told[0], ranIn) {
		t.Errorf("with one checkout, the result is %q", told[0])
	}
	testkit.Contains(t, told[2], "PASS", ranIn+" "+u.repo)
}
