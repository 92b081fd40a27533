//go:build agents && linux

package agents

import (
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var opencode = &driver{
	name: "opencode", program: "opencode-linux-*/bin/opencode", dialect: chat{},
	prepare: func(u *user) {
		provider := object{
			"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": u.model.url, "apiKey": "dummy"},
			"models": object{"scripted": object{}, "gpt-5": object{}},
		}
		u.env = append(u.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
			"npm_config_offline=true", "npm_config_fetch_retries=0",
			"OPENCODE_CONFIG_CONTENT="+
				encode(object{"model": "local/scripted", "provider": object{"local": provider}, "permission": "allow"}))
	},
	unattended: []string{"run", prompt},
	acp:        []string{"acp"},

	shell:    func(command string) call { return call{"bash", object{"command": command}} },
	read:     func(path string) call { return call{"read", object{"filePath": path}} },
	write:    func(path string) call { return call{"write", object{"filePath": path, "content": "x"}} },
	served:   func(tool string, input object) call { return call{"basisd_" + tool, input} },
	subagent: []call{{"task", object{"description": "Help", "prompt": subagentPrompt, "subagent_type": "general"}}},
}

func TestOpenCodePatchesAreJudged(t *testing.T) {
	t.Parallel()
	d := *opencode
	d.unattended = append(d.unattended, "--model", "local/gpt-5") // for which it has other tools
	u := newUser(t, &d, repository).connect()
	u.play(call{"apply_patch", object{"patchText": addFile("allowed")}}, call{"apply_patch", object{"patchText": addFile("forbidden")}})
	u.wantFiles(map[string]bool{"allowed": true, "forbidden": false})
	u.wantLog("delegated", "denied by taken")
}

func TestOpenCodeMasksTheErrorOfAToolThatThrows(t *testing.T) {
	t.Parallel()
	u := newUser(t, opencode, repository+otherServer(0)+`
-- opencode.json --
{"mcp": {"other": {"type": "local", "command": ["./other"]}}}
`).connect()
	testkit.Contains(t, u.play(call{"other_open", object{}}, u.shell("true"))[0], "[masked]")
	u.wantNoLeak()
}
