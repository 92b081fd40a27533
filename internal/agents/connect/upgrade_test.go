package connect

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/google/go-cmp/cmp"
)

// files returns all that is under a folder, by path.
func files(t *testing.T, root string) map[string]string {
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		all[path] = testkit.Read(root, path)
		return err
	}))
	return all
}

func TestTheFirstReleasesConnections(t *testing.T) {
	for _, agent := range []string{"claude", "codex", "gemini", "cursor"} {
		t.Run(agent, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			stored := testkit.Read("testdata/5d3b5cd", agent+".txtar")
			upgraded, removed, fresh := testkit.Dir(t, stored), testkit.Dir(t, stored), testkit.Dir(t, "")
			if !serves(agent, upgraded, "basisd") || len(projectAt(agent, upgraded).Inspect().Hooks) < 2 {
				t.Error("it is not recognised")
			}
			apply(t, request{Agent: agent, Root: upgraded})
			apply(t, request{Agent: agent, Root: fresh})
			if diff := cmp.Diff(files(t, fresh), files(t, upgraded)); diff != "" {
				t.Errorf("the upgrade is not what a new connection is:\n%s", diff)
			}
			apply(t, request{Agent: agent, Root: removed, Remove: true})
			if left := files(t, removed); len(left) != 1 {
				t.Errorf("a removal left %v", left)
			}
		})
	}
}

func TestAnEntryThatBlocksNothingIsMendedOrRefused(t *testing.T) {
	for line, byHand := range map[string]bool{hookLine(agents.Find("claude"), required): false, "/bin/basisd hook claude": true} {
		entry := `{"hooks": {"PreToolUse": [{"hooks": [{"async": true, "command": ` + quote(line) + `, "if": "Bash(git *)"}]}]}}`
		root, path := project(t, ".claude/settings.json", entry)
		plan, err := prepare(request{Agent: "claude", Root: root})
		must(t, err, plan.Apply())
		if text := testkit.Read(path); strings.Contains(text, `"async"`) != byHand ||
			strings.Contains(text, `"if"`) != byHand || len(plan.Off) > 0 != byHand {
			t.Errorf("%s is now %s, with %q", line, text, plan.Off)
		}
	}
}

func TestTheStandbyHookLastsAsLongAsAProjectNeedsIt(t *testing.T) {
	for _, agent := range []string{"gemini", "qwen", "pi"} {
		t.Run(agent, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			one, two := testkit.Dir(t, ""), testkit.Dir(t, "")
			p := projectAt(agent, one)
			step := func(r request, want string) {
				t.Helper()
				r.Agent = agent
				apply(t, r)
				got := "none"
				if hooks := p.hooksIn(p.user.Hooks); len(hooks) > 0 {
					got = map[bool]string{true: "standby", false: "full"}[hooks[0].Standby]
				}
				if got != want {
					t.Errorf("after %+v the user's hook is %s, want %s", r, got, want)
				}
			}
			step(request{Root: one}, "standby")
			must(t, os.Remove(p.files().Hooks)) // as git may
			if !p.Connected() || projectAt(agent, two).Connected() {
				t.Error("only the first is connected")
			}
			step(request{Root: one, User: true}, "full")
			step(request{Root: two}, "full")
			step(request{Root: one, User: true, Remove: true}, "standby")
			step(request{Root: one, Remove: true}, "standby")
			step(request{Root: two, Remove: true}, "none")
		})
	}
}

func TestWorkspacesOfOneRepositoryShareTheLocalFile(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	top := testkit.Dir(t, "-- .git/HEAD --\n-- x/a --\n-- y/a --")
	apply(t, request{Agent: "claude", Root: top + "/x"})
	apply(t, request{Agent: "claude", Root: top + "/y"})
	apply(t, request{Agent: "claude", Root: top + "/y", Remove: true})
	testkit.Contains(t, testkit.Read(top, ".claude/settings.local.json"), "basisd hook claude")
	apply(t, request{Agent: "claude", Root: top + "/x", Remove: true})
	if left := testkit.Read(top, ".claude/settings.local.json"); left != "" {
		t.Errorf("the last removal left %s", left)
	}
}

func TestABrokenFileOfTheUsersCostsOnlyTheSubfolders(t *testing.T) {
	root, settings := project(t, ".gemini/settings.json", "{}")
	testkit.Write(t, os.Getenv("HOME"), "-- .gemini/settings.json --\n{")
	plan, err := prepare(request{Agent: "gemini", Root: root})
	must(t, err, plan.Apply())
	testkit.Contains(t, testkit.Read(settings), "basisd hook gemini")
	testkit.Contains(t, strings.Join(plan.Warnings, "\n"), "subfolders, is left as it was: it is not valid JSON")
}
