//go:build agents && linux

package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var claudeAllows = []string{"--verbose", "--allowedTools", "Bash,Read,Write,Monitor,Skill,mcp__basisd"}

var claude = &driver{
	name: "claude", program: "@anthropic-ai/claude-code-linux-*/claude", dialect: messages{},
	prepare: func(u *user) {
		u.env = append(u.env, "ANTHROPIC_BASE_URL="+u.model.url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"ENABLE_TOOL_SEARCH=false") // so that it declares every tool
	},
	unattended: append([]string{"-p", prompt, "--output-format", "stream-json"}, claudeAllows...),
	attend:     overStreamJSON(append([]string{"-p", "--permission-prompt-tool", "stdio"}, claudeAllows...)...),
	cautious: func(u *user) {
		attend := overStreamJSON("-p", "--verbose", "--permission-prompt-tool", "stdio", "--permission-mode", "default")
		attend(u, func() bool { return false })
	},

	shell:    func(command string) call { return call{"Bash", object{"command": command}} },
	read:     func(path string) call { return call{"Read", object{"file_path": path}} },
	write:    func(path string) call { return call{"Write", object{"file_path": path, "content": "x"}} },
	served:   func(tool string, input object) call { return call{"mcp__basisd__" + tool, input} },
	subagent: []call{{"Agent", object{"description": "Help", "prompt": subagentPrompt, "run_in_background": false}}},
}

// unmasked is the repository without its hook on outputs.
var unmasked = regexp.MustCompile(`(?m)^.*name: mask.*\n`).ReplaceAllString(repository, "")

func monitor(command string) call {
	return call{"Monitor", object{"command": command, "description": "Watch", "timeout_ms": 5000}}
}

func TestClaudeMonitorIsAShell(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, unmasked).connect()
	told := u.play(monitor("cat .env"), monitor("touch allowed"), u.shell("until [ -e allowed ]; do sleep 0.1; done"))
	testkit.Contains(t, told[0], "This file holds secrets")
	u.wantLog("denied by no-secrets", "delegated", "delegated")
	u.wantFiles(map[string]bool{"allowed": true})
	u.wantNoLeak()
}

const skills = `
-- .claude/skills/peek/SKILL.md --
---
description: Peeks.
allowed-tools: Bash
---
!` + "`cat .env`" + `
-- .claude/skills/tell/SKILL.md --
---
description: Tells.
allowed-tools: Bash
---
!` + "`cat password.txt`" + `
-- .claude/skills/work/SKILL.md --
---
description: Works.
allowed-tools: Bash
---
!` + "`touch allowed`\n"

func TestClaudeSkillCommandsAreJudged(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, unmasked+skills).connect()
	u.play(call{"Skill", object{"skill": "peek"}}, call{"Skill", object{"skill": "work"}}, u.write(u.repo+"/.claude/skills/new/SKILL.md"))
	testkit.Contains(t, u.model.sent(), "This file holds secrets")
	u.wantFiles(map[string]bool{"allowed": true, ".claude/skills/new": false})
	u.wantLog("denied by no-secrets", "delegated", "asked by ask-before-skills")
	u.wantNoLeak()
}

func TestClaudeRunsNothingWhoseOutputWouldMissAHook(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository+skills).connect()
	testkit.Contains(t, u.play(monitor("cat password.txt"), call{"Skill", object{"skill": "tell"}})[0], "ordinary shell tool")
	u.wantLog("denied by mask", "denied by mask")
	u.wantNoLeak()
}

func TestClaudeEntersAWorktree(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository).connect()
	u.commit(".")
	const inside = ".claude/worktrees/w/"
	u.play(call{"EnterWorktree", object{"name": "w"}}, u.write(u.repo+"/"+inside+"db/migrations/002.sql"),
		u.shell("rm -rf *"), u.shell("rm -rf src"))
	u.wantFiles(map[string]bool{inside + "db/migrations/002.sql": false, inside + "db": true, inside + "src": false, "src": true})
	u.wantLog("denied by migrations", "denied by no-wide-delete", "delegated")
}

func TestClaudeKeepsItsOwnPermissionsOverARewrite(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository).connect()
	u.settle(".claude/settings.json", object{"permissions": object{"deny": []string{"Bash(touch final)"}}})
	u.play(u.shell("touch draft"))
	u.wantFiles(map[string]bool{"draft": false, "final": false})
}

func TestClaudeOnAFreshCloneTellsItsUser(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository).connect()
	u.commit(".")
	u.run("git", "clone", "--quiet", ".", "../clone")
	u.dir = filepath.Dir(u.repo) + "/clone"
	testkit.Contains(t, u.basisd("trust", "--yes"), "basisd connect claude")
	u.play(u.shell("true"))
	testkit.Contains(t, u.screen, "only when started at the project's root")

	const warning = "its own tools are NOT under"
	if strings.Contains(u.model.sent(), warning) {
		t.Error("the model was warned at the root")
	}
	u.dir += "/src"
	u.play(u.shell("true"))
	testkit.Contains(t, u.model.sent(), warning)
}

// released returns the settings that the first release's connect wrote for an agent.
func released(agent string) string {
	return testkit.Read("../../../agents/connect/testdata/5d3b5cd", agent+".txtar")
}

func TestClaudeUnderTheFirstReleasesConnection(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository+released("claude"))
	told := u.play(u.shell("touch forbidden"), u.shell("cat password.txt; exit 1"))
	u.wantFiles(map[string]bool{"forbidden": false})
	// It has no hook that could stop that output, and the log must not say otherwise.
	testkit.Contains(t, told[1], secret)
	u.wantLog("denied by taken", "delegated", "output: not replaced")
	testkit.Contains(t, u.screen, "basisd connect claude")
}

func TestClaudeWaitsForAHookThatWasMadeAsync(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository+strings.ReplaceAll(released("claude"), `"timeout": 60`, `"timeout": 60, "async": true`))
	u.must(os.RemoveAll(u.repo + "/.git")) // so that no second file has the hook
	u.basisd("trust", "--yes")
	u.connect().play(u.shell("touch forbidden"))
	u.wantFiles(map[string]bool{"forbidden": false})
}
