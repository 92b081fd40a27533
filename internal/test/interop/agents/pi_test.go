//go:build agents && linux

package agents

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var piModel = []string{"--approve", "--provider", "local", "--model", "scripted"}

var pi = &driver{
	name: "pi", program: ".bin/pi", dialect: chat{},
	prepare: func(u *user) {
		provider := object{"baseUrl": u.model.url, "api": "openai-completions", "apiKey": "dummy", "models": []object{{"id": "scripted"}}}
		u.settle(".pi/agent/models.json", object{"providers": object{"local": provider}})
		u.env = append(u.env, "PI_OFFLINE=1")
	},
	unattended: append([]string{"--tools", "+grep,+find,+ls,+codemode,+tool_search", "-p", prompt}, piModel...),
	attend: func(u *user, answer func() bool) {
		u.talk(append([]string{"--mode", "rpc"}, piModel...), []object{{"type": "prompt", "message": prompt}},
			func(line any, say func(object)) bool {
				if textAt(line, "method") == "confirm" {
					say(object{"type": "extension_ui_response", "id": textAt(line, "id"), "confirmed": answer()})
				}
				return textAt(line, "type") == "agent_end"
			})
	},

	shell:  func(command string) call { return call{"bash", object{"command": command}} },
	read:   func(path string) call { return call{"read", object{"path": path}} },
	write:  func(path string) call { return call{"write", object{"path": path, "content": "x"}} },
	served: func(tool string, input object) call { return call{"mcp__basisd__" + tool, input} },
}

func TestPiScriptsCallsAreJudged(t *testing.T) {
	t.Parallel()
	u := newUser(t, pi, repository).connect()
	script := func(code string) call { return call{"codemode", object{"code": code}} }
	told := u.play(script(`return await tools.bash({command: "touch forbidden"})`),
		script(`return await tools.bash({command: "cat password.txt"})`))
	testkit.Contains(t, strings.Join(told, "\n"), "That name is taken", "[masked]")
	u.wantFiles(map[string]bool{"forbidden": false})
	u.wantNoLeak()
}
