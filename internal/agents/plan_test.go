package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/tool"
	"github.com/google/go-cmp/cmp"
)

func planOf(t testing.TB, agent, name, input string) (tool.Plan, error) {
	in, err := tool.ParseInput([]byte(input))
	if err != nil {
		t.Fatal(err)
	}
	_, plan := Describe(agent, name, "/p")
	return plan(in)
}

func TestPlans(t *testing.T) {
	type paths = []string
	t.Setenv("HOME", "/home/me")
	for _, c := range []struct {
		agent, tool, input string
		want               tool.Plan
	}{
		{claude, "Bash", `{"command":"ls","Command":"rm"}`, tool.Plan{Shell: "ls", Dir: "/p"}},
		{claude, "Read", `{"file_path":"~/.ssh/key"}`, tool.Plan{Reads: paths{"/home/me/.ssh/key"}}},
		{claude, "NotebookEdit", `{"notebook_path":"/q/a"}`, tool.Plan{Writes: paths{"/q/a"}}},
		{claude, "Grep", `{"pattern":"x","path":null}`, tool.Plan{Reads: paths{"/p"}, Searches: true}},
		{gemini, "run_shell_command", `{"command":"ls","dir_path":"src"}`, tool.Plan{Shell: "ls", Dir: "/p/src"}},
		{gemini, "read_many_files", `{"include":["a","../b"]}`, tool.Plan{Reads: paths{"/p/a", "/b"}, Globs: true}},
		{gemini, "list_directory", `{"dir_path":"src"}`, tool.Plan{Reads: paths{"/p/src"}, Searches: true}},
		{cursor, "Shell", `{"command":"ls","working_directory":"/q"}`, tool.Plan{Shell: "ls", Dir: "/q"}},
		{cursor, "Write", `{"file_path":"a","path":"b"}`, tool.Plan{Writes: paths{"/p/a", "/p/b"}}},
		{codex, "apply_patch", `{"command":"*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: /c\r\n+*** Add File: no\n  *** Delete File: d \n"}`,
			tool.Plan{Writes: paths{"/p/a b", "/c", "/p/d"}}},
	} {
		got, err := planOf(t, c.agent, c.tool, c.input)
		if diff := cmp.Diff(c.want, got, cmp.Comparer(tool.Input.Equal)); err != nil || diff != "" {
			t.Errorf("%s %s: %v\n%s", c.tool, c.input, err, diff)
		}
	}
}

func TestInputsThatCannotBePlanned(t *testing.T) {
	for _, c := range [][4]string{
		{claude, "Bash", `{"Command":"ls"}`, `no text in "command"`},
		{codex, "Bash", `{"command":["ls"]}`, `no text in "command"`},
		{claude, "Write", `{"path":"a"}`, `no file in "file_path"`},
		{claude, "Grep", `{"path":7}`, `"path" is not a path`},
		{gemini, "read_many_files", `{"include":["a",{}]}`, `"include" is not a path`},
		{codex, "apply_patch", `{"command":"--- a/x"}`, "no patch that names a file"},
		{codex, "apply_patch", `{"command":"*** Add File:"}`, "no file after it"},
	} {
		if _, err := planOf(t, c[0], c[1], c[2]); !strings.Contains(fmt.Sprint(err), c[3]) {
			t.Errorf("%s %s: got %v, want %s", c[1], c[2], err, c[3])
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
	for _, c := range [][3]string{
		{gemini, "replace", "edit_file"},
		{codex, "mcp__git__log", "mcp__git__log"},
		{gemini, "mcp_git_show_log", "mcp__git__show_log"},
		{cursor, "MCP:log", "mcp__unknown__log"},
		{claude, "Shell", ""},
		{"nobody", "Bash", ""},
	} {
		if like, plan := Describe(c[0], c[1], "/p"); like != c[2] || (plan != nil) != (like == "edit_file") {
			t.Errorf("%s's %s is like %q, want %q", c[0], c[1], like, c[2])
		}
		if known := slices.Contains(ToolNames(), c[1]); known == strings.HasPrefix(c[2], "mcp__") {
			t.Errorf("%s: known is %v", c[1], known)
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
