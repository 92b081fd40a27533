//go:build agents && linux

package agents

import (
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var qwen = &driver{
	name: "qwen", program: ".bin/qwen", dialect: chat{},
	prepare: func(u *user) {
		u.settle(".qwen/settings.json", object{
			"general":  object{"enableAutoUpdate": false},
			"privacy":  object{"usageStatisticsEnabled": false},
			"memory":   object{"enableManagedAutoMemory": false},
			"security": object{"auth": object{"selectedType": "openai"}},
		})
		u.env = append(u.env, "OPENAI_BASE_URL="+u.model.url, "OPENAI_API_KEY=dummy", "OPENAI_MODEL=scripted")
	},
	unattended: []string{"--yolo", "-p", prompt},
	attend:     atATerminal("want to proceed", "--yolo", "-i", prompt),
	cautious: func(u *user) {
		u.run(u.bin("qwen"), "mcp", "approve", "basisd")
		untilItAsks("Allow execution", "--approval-mode", "default", "-i", prompt)(u)
	},
	acp: []string{"--acp"},

	shell: func(command string) call { return call{"run_shell_command", object{"command": command}} },
	read:  func(path string) call { return call{"read_file", object{"file_path": path}} },
	write: func(path string) call { return call{"write_file", object{"file_path": path, "content": "x"}} },
	served: func(tool string, input object) call {
		return call{"tool_call", object{"name": "mcp__basisd__" + tool, "arguments": input}}
	},
	subagent: []call{{"agent", object{"description": "Help", "prompt": subagentPrompt, "run_in_background": false}}},
	offered: func(declared []string, request string) []string {
		for _, listed := range regexp.MustCompile(`- \\"(\w+)\\": \\"`).FindAllStringSubmatch(request, -1) { // those that tool_call reaches
			declared = append(declared, listed[1])
		}
		return declared
	},
}

func TestQwenIsLoggedAsSendingAFailureThatItCannotChange(t *testing.T) {
	t.Parallel()
	u := newUser(t, qwen, repository).connect()
	u.model.together = 2
	u.model.follow([]call{u.shell("touch a; cat password.txt; exit 1"), u.shell("touch b")})
	u.prepare(u)
	u.terminal("--yolo", "-i", prompt) // with nobody there, each call is a batch of its own
	u.await("the model has both results", func() bool { return u.model.told(2)[1] != "" })
	testkit.Contains(t, u.model.told(1)[0], secret)
	u.wantLog("delegated", "output: not replaced", "delegated", "output: not replaced")
}

func TestQwenPathsAreJudgedAsItWillOpenThem(t *testing.T) {
	t.Parallel()
	u := newUser(t, qwen, unmasked).connect()
	u.play(u.read(strings.ReplaceAll(u.repo, " ", `\ `) + "/.env "))
	u.wantLog("denied by no-secrets")
	u.wantNoLeak()
}
