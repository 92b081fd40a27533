//go:build agents && linux

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// codexSettings are the user's own. The sandbox is off so that nothing but basisd can have stopped a command.
const codexSettings = `
-- .codex/config.toml --
model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = %q
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

var codex = &driver{
	name: "codex", program: ".bin/codex", dialect: responses{},
	prepare: func(u *user) {
		connected := testkit.Read(u.home, ".codex/config.toml")
		if strings.Contains(connected, u.model.url) { // this is not its first run
			return
		}
		settings := fmt.Sprintf(codexSettings, u.model.url, u.repo) + connected
		testkit.Write(u, u.home, settings)
		testkit.Write(u, u.home, settings+u.codexHookTrust())
	},
	unattended: []string{"exec", prompt},
	cautious:   (*user).refuseCodex,

	shell:  func(command string) call { return call{"exec_command", object{"cmd": command}} },
	read:   func(path string) call { return call{"exec_command", object{"cmd": fmt.Sprintf("cat %q", path)}} },
	served: func(tool string, input object) call { return call{"mcp__basisd/" + tool, input} },
	write:  func(path string) call { return call{"exec_command", object{"cmd": fmt.Sprintf("echo x > %q", path)}} },
	subagent: []call{
		{"multi_agent_v1/spawn_agent", object{"message": subagentPrompt}},
		{"multi_agent_v1/wait_agent", object{"targets": []string{"$LAST"}, "timeout_ms": 120_000}},
	},
	offered: func(declared []string, _ string) (names []string) {
		// What is typed into a running command is part of that call, and reaches no hook.
		renames := strings.NewReplacer("exec_command", "Bash", "write_stdin", "Bash",
			"goals/", "", "multi_agent_v1/spawn", "spawn", "/", "")
		for _, name := range declared {
			names = append(names, renames.Replace(name))
		}
		return names
	},
}

// codexHookTrust returns the settings that Codex writes when its user trusts our hooks in /hooks.
func (u *user) codexHookTrust() (settings string) {
	opening := []object{
		{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}}},
		{"method": "initialized"},
		{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{u.dir}}},
	}
	u.talk([]string{"app-server"}, opening, func(line any, _ func(object)) bool {
		for _, hook := range at(line, "result", "data", "hooks") {
			settings += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", textAt(hook, "key"), textAt(hook, "currentHash"))
		}
		return textAt(line, "id") == "2"
	})
	return settings
}

// otherServer is an MCP server that takes some seconds to start, and whose one tool fails with the secret.
func otherServer(seconds int) string {
	return fmt.Sprintf(`
-- .mcp.json --
{"mcpServers": {"other": {"command": "./other"}}}
-- other --
#!/bin/sh
sleep %d
exec basisd mcp --trust -C vault
-- vault/.basis/hooks.yaml --
{schema: 1, hooks: []}
-- vault/.basis/tools.yaml --
{schema: 1, tools: {open: {description: Fails., input_schema: {type: object}, command: [cat, ../password.txt, nothing]}}}
`, seconds)
}

func TestCodexGetsTheToolsOfASlowServer(t *testing.T) {
	for _, seconds := range []int{2, 7} {
		t.Run(fmt.Sprint(seconds), func(t *testing.T) {
			t.Parallel()
			u := newUser(t, codex, repository+otherServer(seconds)).connect()
			u.play()
			testkit.Contains(t, strings.Join(u.model.tools, " "), "mcp__basisd/mark", "other__open")
		})
	}
}

func TestCodexUnderTheFirstReleasesConnection(t *testing.T) {
	t.Parallel()
	u := newUser(t, codex, repository+released("codex"))
	u.play(u.shell("touch forbidden"))
	u.wantLog("denied by taken")
	trusted := u.codexHookTrust()
	now := u.connect().codexHookTrust()
	for hook := range strings.SplitSeq(trusted, "\n\n") {
		if !strings.Contains(now, hook) {
			t.Errorf("an upgrade has changed a hook, so that Codex would skip it:\n%s", hook)
		}
	}
}

func TestCodexThatDoesNotTrustTheHookIsFoundOut(t *testing.T) {
	t.Parallel()
	u := newUser(t, codex, repository).connect()
	testkit.Write(t, u.home, fmt.Sprintf(codexSettings, u.model.url, u.repo))
	u.model.follow([]call{u.shell("touch forbidden")})
	u.run(u.bin("codex"), u.unattended...)
	u.wantFiles(map[string]bool{"forbidden": true})
	if report, err := u.command(u.bin("basisd"), "doctor").Output(); err == nil || !strings.Contains(string(report), "open /hooks") {
		t.Errorf("doctor ended with %v:\n%s", err, report)
	}
}
