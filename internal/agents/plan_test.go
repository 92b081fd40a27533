package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/tool"
)

func planOf(t testing.TB, agent *Agent, name, input string) (tool.Plan, error) {
	in, err := tool.ParseInput([]byte(input))
	if err != nil {
		t.Fatal(err)
	}
	return agent.Describe(Use{Tool: name, Input: []byte(input), Dir: "/p"}).Plan(in)
}

func TestPlans(t *testing.T) {
	type paths = []string
	t.Setenv("HOME", "/home/me")
	for _, c := range []struct {
		agent       *Agent
		tool, input string
		want        tool.Plan
	}{
		{claude, "Bash", `{"command":"ls","Command":"rm"}`, tool.Plan{Shell: "ls", Dir: "/p"}},
		{claude, "Read", `{"file_path":"~/.ssh/key"}`, tool.Plan{Reads: paths{"/home/me/.ssh/key"}}},
		{claude, "NotebookEdit", `{"notebook_path":"/q/a"}`, tool.Plan{Writes: paths{"/q/a"}}},
		{claude, "Grep", `{"pattern":"x","path":null}`, tool.Plan{Reads: paths{"/p"}, Searches: true}},
		{claude, "Grep", `{"glob":".env*,a *.{b,c}"}`,
			tool.Plan{Reads: paths{"/p"}, Searches: true, Filters: paths{".env*", "a", "*.{b,c}"}}},
		{opencode, "grep", `{"path":"src","include":".env"}`, tool.Plan{Reads: paths{"/p/src"}, Searches: true, Filters: paths{".env"}}},
		{claude, "WebFetch", `{"url":"https://a.example/x","prompt":"http://b"}`, tool.Plan{URLs: paths{"https://a.example/x"}}},
		{gemini, "web_fetch", `{"prompt":"Compare https://a.example, http://b/c"}`,
			tool.Plan{URLs: paths{"https://a.example", "http://b/c"}}},
		{claude, "mcp__web__open", `{"url":"https://a.example"}`, tool.Plan{URLs: paths{"https://a.example"}, Dir: "/p"}},
		{gemini, "run_shell_command", `{"command":"ls","dir_path":"src"}`, tool.Plan{Shell: "ls", Dir: "/p/src"}},
		{gemini, "read_many_files", `{"include":["a","../b"]}`, tool.Plan{Reads: paths{"/p/a", "/b"}, Globs: true}},
		{gemini, "list_directory", `{"dir_path":"src"}`, tool.Plan{Reads: paths{"/p/src"}, Searches: true}},
		{claude, "Monitor", `{"command":"cat .env"}`, tool.Plan{Shell: "cat .env", Dir: "/p"}},
		{claude, "Monitor", `{"ws":{"url":"ws://localhost"}}`, tool.Plan{}},
		{claude, "Artifact", `{"file_path":"a","file_paths":["b"],"out_dir":"c"}`,
			tool.Plan{Reads: paths{"/p/a", "/p/b"}, Writes: paths{"/p/c"}}},
		{claude, "Projects", `{"local_path":".env","path":"doc"}`, tool.Plan{Reads: paths{"/p/.env"}}},
		{claude, "PowerShell", `{"command":"git status"}`, tool.Plan{Shell: "git status", Dir: "/p"}},
		{claude, "PowerShell", `{"command":"Remove-Item -Recurse -Force .."}`,
			tool.Plan{Shell: "Remove-Item -Recurse -Force ..", Dir: "/p", Opaque: true}},
		{gemini, "write_file", `{"file_path":"@/a%2Eb"}`, tool.Plan{Writes: paths{"/p/@/a%2Eb", "/p/a%2Eb", "/p/@/a.b", "/p/a.b"}}},
		{pi, "read", `{"path":"file:///q/%2Eenv"}`, tool.Plan{Reads: paths{"/p/file:/q/%2Eenv", "/q/.env"}}},
		{opencode, "apply_patch", `{"patchText":"*** Add File: a"}`, tool.Plan{Writes: paths{"/p/a"}}},

		// Tools that are in no table.
		{claude, "Run", `{"cmd":"rm a","workingDirectory":"src"}`, tool.Plan{Shell: "rm a", Dir: "/p/src"}},
		{claude, "Run", `{"argv":["rm","a b"]}`, tool.Plan{Shell: "rm 'a b'", Dir: "/p"}},
		{claude, "Run", `{"steps":[{"commandLine":"a"},{"commands":["b","c"]}]}`, tool.Plan{Shell: "a\nb\nc", Dir: "/p"}},
		{claude, "Run", `{"command":"git","args":["push","-f",1]}`, tool.Plan{Shell: "git push -f 1", Dir: "/p"}},
		{claude, "mcp__browser__evaluate", `{"script":"a.click()"}`, tool.Plan{Dir: "/p"}},
		{claude, "mcp__mail__send", `{"to":"a.key"}`, tool.Plan{Dir: "/p"}},
		{claude, "mcp__fs__upload", `{"content_path":"a"}`, tool.Plan{Reads: paths{"/p/a"}, Dir: "/p"}},
		{claude, "Rename", `{"from":"a","to":"b"}`, tool.Plan{Reads: paths{"/p/a", "/p/b"}, Writes: paths{"/p/a", "/p/b"}, Dir: "/p"}},
		{claude, "Mend", `{"patch":"*** Begin Patch\n*** Delete File: a"}`,
			tool.Plan{Reads: paths{"/p/a"}, Writes: paths{"/p/a"}, Dir: "/p"}},
		{claude, "Frobnicate", `{"targetFile":"a"}`, tool.Plan{Reads: paths{"/p/a"}, Writes: paths{"/p/a"}, Dir: "/p"}},
		{claude, "ViewImage", `{"uri":"file:///q/a","path":7,"title":"b"}`, tool.Plan{Reads: paths{"/q/a"}, Dir: "/p"}},
		{claude, "mcp__fs__lint", `{"paths":["a","b"]}`, tool.Plan{Reads: paths{"/p/a", "/p/b"}, Dir: "/p"}},
		{claude, "mcp__fs__move_file", `{"source":"a"}`, tool.Plan{Reads: paths{"/p/a"}, Writes: paths{"/p/a"}, Dir: "/p"}},
		{claude, "mcp__fs__note", `{"path":"a","content":""}`, tool.Plan{Reads: paths{"/p/a"}, Writes: paths{"/p/a"}, Dir: "/p"}},

		{cursor, "Shell", `{"command":"ls","working_directory":"/q"}`, tool.Plan{Shell: "ls", Dir: "/q"}},
		{cursor, "Write", `{"file_path":"a","path":"b"}`, tool.Plan{Writes: paths{"/p/a", "/p/b"}}},
		{codex, "apply_patch",
			`{"command":"*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: /c\r\n+*** Add File: no\n  *** Delete File: d \n"}`,
			tool.Plan{Writes: paths{"/p/a b", "/c", "/p/d"}}},
	} {
		got, err := planOf(t, c.agent, c.tool, c.input)
		if diff := cmp.Diff(c.want, got, cmp.Comparer(tool.Input.Equal)); err != nil || diff != "" {
			t.Errorf("%s %s: %v\n%s", c.tool, c.input, err, diff)
		}
	}
}

func TestInputsThatCannotBePlanned(t *testing.T) {
	for _, c := range []struct {
		agent             *Agent
		tool, input, want string
	}{
		{claude, "Bash", `{"Command":"ls"}`, `no text in "command"`},
		{codex, "Bash", `{"command":["ls"]}`, `no text in "command"`},
		{claude, "Write", `{"path":"a"}`, `no file in "file_path"`},
		{claude, "Grep", `{"path":7}`, `"path" is not a path`},
		{gemini, "read_many_files", `{"include":["a",{}]}`, `"include" is not a path`},
		{codex, "apply_patch", `{"command":"--- a/x"}`, "no patch that names a file"},
		{codex, "apply_patch", `{"command":"*** Add File:"}`, "no file after it"},
	} {
		if _, err := planOf(t, c.agent, c.tool, c.input); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.tool, c.input, err, c.want)
		}
	}
}

const patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n"

var shellPatches = map[string]string{
	"apply_patch <<'EOF'\n" + patch + "EOF":                              "/p/a",
	"cd src && applypatch <<EOF\n" + patch + "EOF":                       "/p/src/a",
	"(cd /q); apply_patch <<'EOF'\n" + patch + "EOF":                     "/p/a",
	"apply_patch <<<'" + patch + "'":                                     "/p/a",
	`apply_patch $'*** Add File: a\n+x'`:                                 "/p/a",
	"bash -lc " + quote([]string{quote([]string{"apply_patch", patch})}): "/p/a",
	"env apply_patch <<EOF\n" + patch + "EOF":                            "/p/a",
	"grep -r apply_patch .":                                              "",
}

func TestPatchesThroughTheShell(t *testing.T) {
	for text, want := range shellPatches {
		changes, err := patchesIn(text, "/p")
		if got := strings.Join(touched(changes), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestLikes(t *testing.T) {
	servers := func() []string { return []string{"git", "git-hub", "fs", "fs"} }
	for _, c := range []struct {
		agent                     *Agent
		tool, input, like, server string
		known                     bool
	}{
		{gemini, "replace", "{}", "edit_file", "", true},
		{claude, "WebSearch", `{"command":"ls"}`, "", "", true},
		{codex, "mcp__git__log", "{}", "mcp__git__log", "git", true},
		{gemini, "mcp_git_show_log", "{}", "mcp__git__show_log", "", true},
		{cursor, "MCP:log", "{}", "mcp__unknown__log", "", true},
		{copilot, "git-hub-log", "{}", "mcp__git-hub__log", "", true},
		{opencode, "fs_read_file", "{}", "mcp__fs__read_file", "fs", true},
		{opencode, "multi_edit", `{"filePath":"a"}`, "write_file", "", false},
		{claude, "Shell", `{"command":"ls"}`, "execute", "", false},
		{claude, "Shell", "{}", "", "", false},
	} {
		got := c.agent.Describe(Use{Tool: c.tool, Input: []byte(c.input), Dir: "/p", Servers: servers})
		if got.Like != c.like || got.Server != c.server || got.Known != c.known {
			t.Errorf("%s's %s is %+v, want %+v", c.agent.Name, c.tool, got, c)
		}
	}
}

func TestPowerShellIsReadOnlyWhereItMeansTheSame(t *testing.T) {
	for text, want := range map[string]bool{
		"git push --force; npm test 2>&1 | more": true, `git commit -m "a b"`: true,
		"rm -Recurse -Force ..": false, "git log | Set-Content a": false, "GIT push -f": false, "git.exe push -f": false,
		"& 'rm' a": false, `git add ..\a`: false, "git $verb": false, "git “push” -f": false, "pwsh -c x": false, "./run.ps1": false,
	} {
		if readsAsBash(text) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

// Whatever comes before it, a file that a patch names is found or the patch is refused.
func FuzzPatch(f *testing.F) {
	f.Add(patch)
	for text := range shellPatches {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = patchesIn(text, "/p")
		text += "\n*** Delete File: last\n"
		changes, err := readPatch(text, "/p")
		if err == nil && !slices.Contains(touched(changes), "/p/last") {
			t.Errorf("found only %q", touched(changes))
		}
	})
}

func TestAReadOfAResourceIsLikeABridgedOne(t *testing.T) {
	for agent, name := range map[*Agent]string{
		claude: "ReadMcpResourceTool", codex: "read_mcp_resource", opencode: "read_mcp_resource", qwen: "read_mcp_resource",
	} {
		key := map[bool]string{false: "server", true: "server_name"}[agent == qwen]
		for uri, want := range map[string]tool.Plan{
			"demo://x":           {},
			"FILE:/q/%2Eenv":     {Reads: []string{"/q/.env"}},
			"https://a.example/": {URLs: []string{"https://a.example/"}},
		} {
			input := fmt.Sprintf(`{%q: "demo", "uri": %q}`, key, uri)
			got := agent.Describe(Use{Tool: name, Input: []byte(input)})
			if !agent.Knows(name) || got.Like != "mcp__demo__resources.read" || got.Server != "demo" {
				t.Errorf("%s: got %+v", agent.Name, got)
			}
			for _, called := range []string{name, got.Like} {
				if plan, err := planOf(t, agent, called, input); err != nil || !slices.Equal(plan.Reads, want.Reads) ||
					!slices.Equal(plan.URLs, want.URLs) {
					t.Errorf("%s, %s: got %+v, %v", called, uri, plan, err)
				}
			}
		}
	}
	call := Call{Agent: "claude", Tool: "ReadMcpResourceTool", Like: "mcp__demo__resources.read", Foreign: true}
	if views, _ := call.AsClaude(); views[0].Tool != call.Tool {
		t.Errorf("a Claude Code hook sees %s", views[0].Tool)
	}
}
