//go:build agents && linux

package agents

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
)

// stories returns what the log says became of each shell command: `RAN`, `ANSWER by WHOM`, both or neither.
func (u *user) stories() (all []string) {
	for line := range strings.Lines(u.basisd("log", "--json")) {
		var c audit.Call
		u.must(json.Unmarshal([]byte(line), &c))
		if a := c.Approval; a != nil {
			c.Ran += " " + a.Answer + " by " + a.By
		}
		if c.Foreign != nil && c.Foreign.Like != "" && c.Action != nil {
			all = append(all, strings.TrimSpace(c.Ran))
		}
	}
	return all
}

func (u *user) wantStories(want ...string) {
	u.Helper()
	if got := u.stories(); !slices.Equal(got, want) {
		u.Errorf("the log tells %q, want %q:\n%s", got, want, u.basisd("log"))
	}
}

func logTheEnding(u *user) string {
	u.connect().play(u.shell("touch allowed"), u.shell("touch failed; exit 3"), u.shell("touch forbidden"))
	u.wantFiles(map[string]bool{"allowed": true, "failed": true, "forbidden": false})
	if slices.Equal(u.stories(), []string{"ok", "ok", ""}) {
		return "`ok`, whatever the exit code"
	}
	u.wantStories("ok", "error", "")
	return "yes"
}

func logTheAnswers(u *user) string {
	if askTheUser(u) != "yes" {
		u.wantStories("")
		return "it does not ask"
	}
	if u.driver != claude && u.driver != qwen {
		u.wantStories("ok", "ok yes by agent", "")
		return "only a yes"
	}
	u.await("the no is in the log", func() bool { return !slices.Contains(u.stories(), "") })
	u.wantStories("ok", "ok yes by agent", "no by agent")
	return "yes"
}

// At its terminal, a no ends Claude Code's turn and runs no hook.
func TestClaudeAtATerminalHasItsNoLoggedWithItsNextCall(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("it needs tmux")
	}
	t.Parallel()
	u := newUser(t, claude, repository).connect()
	u.model.follow([]call{u.shell("touch doubtful"), u.shell("touch allowed")})
	u.prepare(u)
	u.settle(".claude.json", object{
		"hasCompletedOnboarding": true, "customApiKeyResponses": object{"approved": []string{"dummy"}},
		"projects": object{u.repo: object{"hasTrustDialogAccepted": true}},
	})
	u.settle(".claude/settings.json", object{"enableAllProjectMcpServers": true})
	tmux := u.terminal(prompt, "--permission-mode", "default", "--allowedTools", "Bash")
	asking := func() bool { return strings.Contains(tmux("capture-pane", "-p"), "Do you want to proceed?") }
	u.await("it asks", asking)
	u.await("it takes the answer", func() bool {
		tmux("send-keys", "2")
		time.Sleep(2 * time.Second) // a key that comes with the question can be lost
		return !asking()
	})
	tmux("send-keys", "-l", prompt)
	u.await("it goes on", func() bool {
		tmux("send-keys", "Enter")
		time.Sleep(time.Second)
		return slices.Contains(u.stories(), "ok")
	})
	u.wantFiles(map[string]bool{"doubtful": false, "allowed": true})
	u.wantStories("no by agent", "ok")
}
