//go:build agents && linux

package agents

import (
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var gemini = &driver{
	name: "gemini", program: ".bin/gemini", dialect: generateContent{},
	prepare: func(u *user) {
		u.settle(".gemini/settings.json", object{
			"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy":  object{"usageStatisticsEnabled": false},
			"tools":    object{"useRipgrep": false},
			"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		})
		u.settle(".gemini/trustedFolders.json", object{filepath.Dir(u.repo): "TRUST_FOLDER"})
		u.env = append(u.env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+u.model.url, "GEMINI_MODEL=gemini-2.5-flash")
	},
	unattended: []string{"--yolo", "--prompt", prompt},
	attend:     atATerminal("Allow execution", "--yolo", "-i", prompt),
	cautious:   untilItAsks("Allow execution", "-i", prompt),
	acp:        []string{"--acp"},

	shell:    func(command string) call { return call{"run_shell_command", object{"command": command}} },
	read:     func(path string) call { return call{"read_file", object{"file_path": path}} },
	write:    func(path string) call { return call{"write_file", object{"file_path": path, "content": "x"}} },
	served:   func(tool string, input object) call { return call{"mcp_basisd_" + tool, input} },
	subagent: []call{{"invoke_agent", object{"agent_name": "generalist", "prompt": subagentPrompt}}},
}

func TestGeminiPathsAreJudgedAsItWillOpenThem(t *testing.T) {
	t.Parallel()
	u := newUser(t, gemini, unmasked+"-- deploy/server.pem --\n"+secret).connect()
	hooks := testkit.Read(u.repo, ".basis/hooks.yaml")
	edit := call{"replace", object{"file_path": "hooks.yaml", "instruction": "Edit.", "old_string": "no-force-push", "new_string": "x"}}
	u.play(u.write("@.basis/new.txt"), u.read("deploy/server%2Epem"), edit, u.write("@allowed"))
	u.wantFiles(map[string]bool{".basis/new.txt": false, "allowed": true})
	if testkit.Read(u.repo, ".basis/hooks.yaml") != hooks {
		t.Error("the hooks were edited")
	}
	u.wantLog("denied by protect-policy", "denied by no-secrets", "denied by protect-policy", "delegated")
	u.wantNoLeak()
}

func TestGeminiInAnotherProjectIsLeftAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t, gemini, repository).connect()
	u.dir = filepath.Dir(u.repo) + "/other"
	testkit.Write(t, u.dir, `-- .basis/hooks.yaml --`+"\n"+`{schema: 1, hooks: [{name: all, when: "true"}]}`)
	u.play(u.shell("touch allowed"))
	u.wantFiles(map[string]bool{"allowed": true})
	u.wantLog()
}
