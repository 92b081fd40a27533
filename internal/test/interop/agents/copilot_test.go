//go:build agents && linux

package agents

import (
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var copilot = &driver{
	name: "copilot", program: ".bin/copilot", dialect: chat{},
	prepare: func(u *user) {
		testkit.Write(u, u.home, "-- .copilot/config.json --\n"+encode(object{"trustedFolders": []string{filepath.Dir(u.repo)}}))
		u.env = append([]string{"COPILOT_MODEL=scripted"},
			append(u.env, "COPILOT_PROVIDER_BASE_URL="+u.model.url, "COPILOT_OFFLINE=true")...)
	},
	unattended: []string{"--allow-all", "-p", prompt},
	attend:     atATerminal("allow this tool call", "--allow-all", "-i", prompt),
	cautious:   withNobodyToAsk("-p", prompt),
	acp:        []string{"--acp"},

	shell:    func(command string) call { return call{"bash", object{"command": command, "description": "Run"}} },
	read:     func(path string) call { return call{"view", object{"path": path}} },
	write:    func(path string) call { return call{"create", object{"path": path, "file_text": "x"}} },
	served:   func(tool string, input object) call { return call{"basisd-" + tool, input} },
	subagent: []call{{"task", object{"description": "Help", "prompt": subagentPrompt, "agent_type": "general-purpose", "name": "helper"}}},
}

func TestCopilotUnderClaudeCodesConnection(t *testing.T) {
	t.Parallel()
	u := newUser(t, copilot, repository)
	u.basisd("connect", "claude")
	edit := call{"edit", object{"path": u.repo + "/written", "old_str": "x", "new_str": "y"}}
	told := u.play(u.write(u.repo+"/written"), edit, u.read(u.repo+"/password.txt"),
		u.read(u.repo+"/.env"), u.served("mark", object{"name": "allowed"}))
	testkit.Contains(t, testkit.Read(u.repo, "written"), "y")
	testkit.Contains(t, told[2], "[masked]")
	u.wantLog("delegated", "delegated", "delegated", "output: replaced", "denied by no-secrets", "ok")
	u.wantNoLeak()
}

func addFile(path string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\n"
}

func TestCopilotPatchesAreJudged(t *testing.T) {
	t.Parallel()
	u := newUser(t, copilot, repository).connect()
	u.basisd("connect", "claude")
	u.env = append(u.env, "COPILOT_MODEL=gpt-5.4") // for which it has other tools
	u.play(call{"apply_patch", object{"input": addFile("allowed")}}, call{"apply_patch", object{"input": addFile("forbidden")}})
	u.wantFiles(map[string]bool{"allowed": true, "forbidden": false})
	u.wantLog("delegated", "denied by taken")
}

func TestCopilotMasksTheOutputOfABackgroundCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t, copilot, repository).connect()
	background := call{"bash", object{"command": "sleep 2; cat password.txt", "description": "Run", "mode": "async", "shellId": "one"}}
	testkit.Contains(t, u.play(background, call{"read_bash", object{"shellId": "one", "delay": 10}})[1], "[masked]")
	u.wantNoLeak()
}
