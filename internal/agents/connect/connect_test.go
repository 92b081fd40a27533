package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) {
	for _, a := range agents.All {
		a.Settings.Server.InSystem, a.Settings.SystemHooks = nil, nil
	}
	testkit.Main(m)
}

// project returns a new project that holds one file, for a user with a new home folder.
func project(t *testing.T, name, text string) (root, path string) {
	t.Setenv("HOME", t.TempDir())
	root = testkit.Dir(t, "")
	path = filepath.Join(root, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return root, path
}

type request struct {
	Agent, Root            string
	User, Remove, Optional bool
}

func projectAt(agent, root string) Project {
	p, err := For(agents.Find(agent), root)
	if err != nil {
		panic(err)
	}
	return p
}

func prepare(r request) (*Plan, error) {
	return projectAt(r.Agent, r.Root).Prepare(Request{User: r.User, Remove: r.Remove, Optional: r.Optional})
}

func serves(agent, root, server string) bool {
	start, _ := os.Getwd()
	return projectAt(agent, root).Serves(server, start)
}

// apply carries out a request, and returns how many files it changed.
func apply(t *testing.T, r request) int {
	t.Helper()
	plan, err := prepare(r)
	must(t, err)
	must(t, plan.Apply())
	return len(plan.Changes)
}

var must = testkit.Must

func TestAdditionsFollowTheFilesStyle(t *testing.T) {
	const server = `"basisd": { "command": "basisd", "args": [ "mcp", "--no-bridge" ], "env": { "BASISD_NO_BRIDGE": ".mcp.json" } }`
	for name, c := range map[string]struct{ before, after string }{
		"tabs, CRLF, a BOM and a comment": {
			bom + "{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {} // ours \r\n\t}\r\n}",
			bom + "{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}, // ours \r\n\t\t\"basisd\": {\r\n\t\t\t\"command\": \"basisd\",\r\n" +
				"\t\t\t\"args\": [\r\n\t\t\t\t\"mcp\",\r\n\t\t\t\t\"--no-bridge\"\r\n\t\t\t],\r\n" +
				"\t\t\t\"env\": {\r\n\t\t\t\t\"BASISD_NO_BRIDGE\": \".mcp.json\"\r\n\t\t\t}\r\n\t\t}\r\n\t}\r\n}",
		},
		"one line":         {`{ "mcpServers": { "a": {} } }`, `{ "mcpServers": { "a": {}, ` + server + ` } }`},
		"a trailing comma": {`{ "mcpServers": { "a": {}, } }`, `{ "mcpServers": { "a": {}, ` + server + `, } }`},
		"no spaces":        {`{"n":1.10}`, `{"n":1.10,"mcpServers":{` + strings.ReplaceAll(server, " ", "") + `}}`},
	} {
		t.Run(name, func(t *testing.T) {
			root, path := project(t, ".mcp.json", c.before)
			apply(t, request{Agent: "claude", Root: root})
			if diff := cmp.Diff(c.after, testkit.Read(path)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

var jsonSettings = []string{
	"", "\n", bom, "{}", "{ }\n", "{\n}\n", "{\n\n}\n", "// mine\n{} // too", "{ /* nothing yet */ }", "{\n  // nothing yet\n}\n",
	`{"version":1}`, `{"version": 1, "hooks": {}, "mcpServers": {}}`, `{"//": "a", "//": "b", "n": 1e999}`,
	"{\n    \"hooks\": {\n        \"PreToolUse\": [],\n        \"BeforeTool\": [\n        ],\n        \"preToolUse\": [ ]\n    }\n}",
	"{ \"a\": 1 // one\n, \"b\": \"é\" /* two */ }\n",
	bom + "{\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [{\"hooks\": [{\"command\": \"./check\"}]},],\r\n\t},\r\n}\r\n",
}

var tomlSettings = []string{
	"", bom, "model = 'x'", "# mine\n\n\n", "model = 'x'\r\n", "[mcp_servers]\n", "mcp_servers.a.command = 'a'\n",
	"[mcp_servers.a]\ncommand = 'a' # mine\n\n[tui]\nlist = [\n  [1],\n]\n# last",
}

func TestConnectTwiceThenRemove(t *testing.T) {
	for _, a := range agents.All {
		f := a.Settings.Project
		for name := range map[string]bool{f.Servers: true, f.Hooks: true} {
			texts := map[string][]string{".json": jsonSettings, ".toml": tomlSettings, ".ts": {"", "\n"}}[filepath.Ext(name)]
			for _, text := range texts {
				t.Run(name, func(t *testing.T) { roundTrip(t, a.Name, name, text) })
			}
		}
	}
}

func roundTrip(t *testing.T, agent, name, text string) {
	root, path := project(t, name, text)
	apply(t, request{Agent: agent, Root: root, Optional: true})
	apply(t, request{Agent: agent, Root: root})
	connected := testkit.Read(path)
	if !strings.Contains(connected, "basisd") || !serves(agent, root, "basisd") {
		t.Errorf("%q is not connected as\n%s", text, connected)
	}
	if n := apply(t, request{Agent: agent, Root: root}); n != 0 {
		t.Errorf("connecting again changed %d files", n)
	}
	apply(t, request{Agent: agent, Root: root, Remove: true})
	if got, err := os.ReadFile(path); err != nil || string(got) != text {
		t.Errorf("%q came back as %q, %v, from\n%s", text, got, err, connected)
	}
}

func TestRemoveKeepsLaterEdits(t *testing.T) {
	for _, c := range []struct{ agent, name, text, want string }{
		{"claude", ".mcp.json",
			"{\"mcpServers\": {\n  // ours\n" +
				"  \"basisd\": {\"command\": \"basisd\", \"args\": [\"mcp\", \"--no-bridge\"]},\n  \"b\": {}\n}}",
			"{\"mcpServers\": {\n  // ours\n  \"b\": {}\n}}"},
		{"claude", ".mcp.json",
			"{\"mcpServers\": {\"a\": {}, // a\n\"basisd\": {\"command\": \"basisd\", \"args\": [\"mcp\", \"--no-bridge\"]}}}",
			"{\"mcpServers\": {\"a\": {} // a\n}}"},
		{"codex", ".codex/hooks.json",
			`{"hooks":{"PreToolUse":[{"hooks":[{"command":"basisd hook codex"},{"command":"./mine"}]}]}}`,
			`{"hooks":{"PreToolUse":[{"hooks":[{"command":"./mine"}]}]}}`},
		{"codex", ".codex/config.toml",
			"a = 1\n\n" + agents.Find("codex").Settings.Server.Entry + "\n# colours\n[tui]\n",
			"a = 1\n\n# colours\n[tui]\n"},
		{"claude", ".mcp.json",
			`{"mcpServers":{"basisd":{"command":"/opt/basisd","args":["mcp"]}}}`,
			`{"mcpServers":{"basisd":{"command":"/opt/basisd","args":["mcp"]}}}`},
	} {
		root, path := project(t, c.name, c.text)
		apply(t, request{Agent: c.agent, Root: root, Remove: true})
		if got := testkit.Read(path); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ agent, name, text, want string }{
		{"claude", ".claude/settings.json", "{\n\"a\": }", "not valid JSON: line 2"},
		{"claude", ".claude/settings.json", `[]`, "the file must be an object"},
		{"claude", ".claude/settings.json", `{"hooks": {"PreToolUse": {}}}`, "hooks.PreToolUse must be an array"},
		{"cursor", ".cursor/hooks.json", `{"hooks": null}`, "hooks must be an object"},
		{"gemini", ".gemini/settings.json", "{\"hooks\": {},\n\"hooks\": {}}", `line 2: "hooks" is there twice`},
		{"gemini", ".gemini/settings.json", `{"mcpServers": {"basisd": {"command": "npx"}}}`,
			"mcpServers.basisd does not run `basisd mcp`"},
		{"gemini", ".gemini/settings.json", `{"mcpServers": {"basisd": null}}`, "mcpServers.basisd is null"},
		{"codex", ".codex/config.toml", "a = 1\nb = ?", "not valid TOML: line 2"},
		{"codex", ".codex/config.toml", "mcp_servers = {}", "[mcp_servers.NAME] table"},
		{"codex", ".codex/config.toml", "[mcp_servers.basisd]\nurl = 'http://localhost'", "mcp_servers.basisd does not run"},
		{"pi", ".pi/extensions/basisd.ts", "// mine", "basisd did not write this file"},
		{"codex", ".codex/hooks.json/inside", "", "not a regular file"},
	} {
		root, _ := project(t, c.name, c.text)
		if _, err := prepare(request{Agent: c.agent, Root: root}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestWritesGoThroughLinksAndKeepTheMode(t *testing.T) {
	root, target := project(t, "dotfiles/mcp.json", "{}\n")
	link := filepath.Join(root, ".mcp.json")
	must(t, os.Chmod(target, 0o640))
	must(t, os.Symlink("dotfiles/mcp.json", link))
	apply(t, request{Agent: "claude", Root: root})

	testkit.Contains(t, testkit.Read(target), "--no-bridge")
	info, err := os.Stat(target)
	must(t, err)
	left, _ := os.ReadDir(filepath.Dir(target))
	if follow(link) != target || info.Mode() != 0o640 || len(left) != 1 {
		t.Errorf("the link leads to %s, of mode %v, among %v", follow(link), info.Mode(), left)
	}
}

func TestOneFailedWriteChangesNoFile(t *testing.T) {
	root, hooks := project(t, ".claude/settings.json", "{}")
	plan, err := prepare(request{Agent: "claude", Root: root})
	must(t, err)
	must(t, os.WriteFile(hooks, []byte(`{"a":1}`), 0o644))
	err = plan.Apply()
	if left, _ := os.ReadDir(root); err == nil || len(left) != 1 || testkit.Read(hooks) != `{"a":1}` {
		t.Errorf("got %v, and the project holds %v", err, left)
	}
}

// FuzzEdits checks that whatever can be connected is then valid, settled, and can be disconnected.
func FuzzEdits(f *testing.F) {
	for _, text := range jsonSettings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range agents.All {
			if a.Settings.Script != "" || isTOML(a.Settings.Project.Servers) {
				continue
			}
			e := editor{parts: []part{serverEntry{a.Settings.Server, "settings.json", false}, hookEntries{a, required}}}
			connected, err := e.add(text)
			if err != nil {
				continue
			}
			if again, err := e.add(connected); err != nil || again != connected {
				t.Fatalf("%q became %q, then %q, %v", text, connected, again, err)
			}
			bare, err := e.remove(connected)
			if _, invalid := e.add(bare); err != nil || invalid != nil || strings.Count(bare, "basisd") > strings.Count(text, "basisd") {
				t.Fatalf("%q was left as %q: %v, %v", text, bare, err, invalid)
			}
		}
	})
}
