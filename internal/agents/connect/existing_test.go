package connect

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestGapsInAnExistingHook(t *testing.T) {
	for _, c := range []struct{ agent, entry, want string }{
		{"claude", `{"matcher": "*", "hooks": [{"command": LINE, "timeout": 60}]}`, ""},
		{"claude", `{"hooks": [{"command": LINE}]}`, ""},
		{"claude", `{"matcher": "Bash", "hooks": [{"command": LINE}]}`, `has the matcher "Bash"`},
		{"codex", `{"hooks": [{"command": LINE, "timeout": 59}]}`, "has a timeout of 59, and a call runs once that is up: make it 60"},
		{"gemini", `{"hooks": [{"command": LINE, "timeout": 5000}]}`, "make it 60000"},
		{"cursor", `{"command": LINE, "failClosed": true}`, ""},
		{"cursor", `{"command": LINE, "failClosed": true, "matcher": "Shell"}`, `has the matcher "Shell"`},
		{"cursor", `{"command": LINE}`, ""}, // which connect mends
		{"cursor", `{"command": LINE, "failClosed": false}`, `lacks "failClosed": true`},
		{"cursor", `{"command": "/bin/basisd hook cursor"}`, `lacks "failClosed": true`},
		{"claude", `{"hooks": [{"command": "/bin/basisd hook claude", "onFailure": "block", "if": "Bash(git *)"}]}`, `has "if"`},
	} {
		a := agents.Find(c.agent)
		entry := strings.Replace(c.entry, "LINE", quote(hookLine(a, required)), 1)
		root, _ := project(t, a.Settings.Project.Hooks, `{"hooks": {"`+a.Events[0].Name+`": [`+entry+`]}}`)
		plan, err := prepare(request{Agent: c.agent, Root: root})
		must(t, err)
		if got := strings.Join(plan.Warnings, "\n"); len(plan.Warnings) != min(len(c.want), 1) || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.entry, got, c.want)
		}
	}
}

func TestAHandWrittenHookIsNeitherDoubledNorRemoved(t *testing.T) {
	for line, entries := range map[string]int{
		"/usr/local/bin/basisd hook claude || exit 2": 1,
		`"$HOME/my bin/basisd" -C /src hook claude`:   1,
		"sh -c 'basisd hook claude'":                  1,
		"basisd hook codex":                           2,
		"not-basisd hook claude":                      2,
		"basisd log; ./my hook claude":                2,
	} {
		text := `{"hooks": {"PreToolUse": [{"hooks": [{"command": ` + quote(line) + `}]}]}}`
		root, path := project(t, ".claude/settings.json", text)
		apply(t, request{Agent: "claude", Root: root})
		settings, err := parseJSON(testkit.Read(path))
		must(t, err)
		if got := len(settings.get("hooks", "PreToolUse").items); got != entries {
			t.Errorf("%s: got %d entries, want %d", line, got, entries)
		}
		apply(t, request{Agent: "claude", Root: root, Remove: true})
		if got := testkit.Read(path); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
	}
}

func TestAServerWithFurtherKeysIsTheUsers(t *testing.T) {
	for _, c := range []struct{ agent, name, text string }{
		{"claude", ".mcp.json",
			`{"mcpServers": {"basisd": {"command": "basisd", "args": ["mcp", "--no-bridge"], "env": {"CI_TOKEN": "x"}}}}`},
		{"codex", ".codex/config.toml", "[mcp_servers.basisd]\ncommand = 'basisd'\nargs = ['mcp']\n"},
		{"codex", ".codex/config.toml",
			strings.Replace(agents.Find("codex").Settings.Server.Entry, `"BASIS_TRUST"`, `"BASIS_TRUST", "CI_TOKEN"`, 1)},
		{"codex", ".codex/config.toml",
			"[mcp_servers.basisd]\ncommand = 'basisd'\nargs = ['mcp']\n[mcp_servers.basisd.env]\nCI_TOKEN = 'x'\n"},
	} {
		root, path := project(t, c.name, c.text)
		plan, err := prepare(request{Agent: c.agent, Root: root, Remove: true})
		must(t, err)
		must(t, plan.Apply())
		testkit.Contains(t, strings.Join(plan.Notes, "\n"), "is set up by hand")
		if got := testkit.Read(path); got != c.text {
			t.Errorf("got %q, want %q", got, c.text)
		}
	}
}
