package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestServesReadsTheEntry(t *testing.T) {
	for entry, want := range map[string]bool{
		`"command": "basisd", "args": ["mcp"]`:                                 true,
		`"command": "SELF", "args": ["mcp", "--builtins", "-C", "ROOT"]`:       true,
		`"command": "basisd", "args": ["mcp"], "type": "stdio", "cwd": "ROOT"`: true,
		`"command": "basisd", "args": ["mcp"], "env": {"CI_TOKEN": "x"}`:       true,
		`"command": "./basisd", "args": ["mcp"]`:                               false,
		`"command": "/elsewhere/basisd", "args": ["mcp"]`:                      false,
		`"command": "npx", "Command": "basisd", "args": ["mcp"]`:               false,
		`"command": "basisd"`: false,
		`"command": "basisd", "args": ["mcp", "--no-discovery"]`:                       false,
		`"command": "basisd", "args": ["mcp", "--approve", "always"]`:                  false,
		`"command": "basisd", "args": ["mcp", "--trust"]`:                              false,
		`"command": "basisd", "args": ["mcp", "-C", "/"]`:                              false,
		`"command": "basisd", "args": ["mcp", "-C"]`:                                   false,
		`"command": "basisd", "args": ["mcp", {}]`:                                     false,
		`"command": "basisd", "args": ["mcp"], "cwd": "/"`:                             false,
		`"command": "basisd", "args": ["mcp"], "url": "http://localhost"`:              false,
		`"command": "basisd", "args": ["mcp"], "env": {"BASIS_CONFIG_DIR": "/nobody"}`: false,
		`"command": "basisd", "args": ["mcp"], "env": {"PATH": "bin"}`:                 false,
		`"command": "basisd", "args": ["mcp"], broken`:                                 false,
	} {
		root, path := project(t, ".gemini/settings.json", "")
		filled := strings.NewReplacer("ROOT", root, "SELF", testkit.Command("")[0]).Replace(entry)
		must(t, os.WriteFile(path, []byte(`{"mcpServers": {"tools": {`+filled+`}}} // mine`), 0o644))
		if got := serves("gemini", root, "tools"); got != want || serves("gemini", root, "basisd") {
			t.Errorf("%s: got %v, want %v", entry, got, want)
		}
	}
}

func TestServesNeedsEveryFileToAgree(t *testing.T) {
	const plain = `{"mcpServers": {"basisd": {"command": "basisd", "args": ["mcp"]}}}`
	const other = `{"mcpServers": {"basisd": {"command": "npx"}}}`
	for name, c := range map[string]struct {
		project, user, below string
		want                 bool
	}{
		"none":                     {},
		"the user's alone":         {user: plain, want: true},
		"both":                     {project: plain, user: plain, want: true},
		"the user's differs":       {project: plain, user: other},
		"the project's differs":    {project: other, user: plain},
		"the local one differs":    {project: plain, user: `{"projects": {"ROOT": ` + other + `}}`},
		"another project's":        {project: plain, user: `{"projects": {"/other": ` + other + `}}`, want: true},
		"where it started differs": {project: plain, below: other},
		"a broken file":            {project: plain, user: "{"},
	} {
		t.Run(name, func(t *testing.T) {
			root, _ := project(t, ".mcp.json", c.project)
			testkit.Write(t, root, "-- below/.mcp.json --\n"+c.below)
			testkit.Write(t, os.Getenv("HOME"), "-- .claude.json --\n"+strings.ReplaceAll(c.user, "ROOT", root))
			t.Chdir(filepath.Join(root, "below"))
			if got := serves("claude", root, "basisd"); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestCodexMustPassOnAMovedFolder(t *testing.T) {
	root, _ := project(t, ".codex/config.toml", "[mcp_servers.bare]\ncommand = 'basisd'\nargs = ['mcp']\n")
	apply(t, request{Agent: "codex", Root: root})
	if !serves("codex", root, "bare") {
		t.Error("with no folder moved, a bare entry will do")
	}
	t.Setenv("BASIS_CONFIG_DIR", t.TempDir())
	if serves("codex", root, "bare") || !serves("codex", root, "basisd") {
		t.Error("only the entry with env_vars sees the user's hooks")
	}
}
