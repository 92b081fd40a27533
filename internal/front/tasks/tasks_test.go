package tasks_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/front/tasks"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// declare imports a file into a workspace's tools file, and returns that with the notes.
func declare(t *testing.T, root, file string) (tools *conf.File, added, notes []string) {
	t.Helper()
	list, err := tasks.Read(root, filepath.Join(root, file))
	testkit.Must(t, err)
	manifest := filepath.Join(root, ".basis", "tools.yaml")
	tools, added, err = list.Declare(conf.Parse(manifest, conf.Workspace, []byte(testkit.Read(manifest))), []string{"execute"})
	testkit.Must(t, err)
	testkit.Must(t, tools.Save())
	return tools, added, list.Notes
}

// Each archive has what must be declared in "want", and in "calls" what the tools must print with the real runner.
func TestFormats(t *testing.T) {
	files := map[string]string{"make": "Makefile", "npm": "web/package.json", "just": "justfile", "task": "Taskfile.ci.yml"}
	for runner, file := range files {
		t.Run(runner, func(t *testing.T) {
			b := hosttest.New(t, testkit.Read("testdata", runner+".txtar")+"-- web/.npmrc --\nupdate-notifier=false\n")
			tools, added, notes := declare(t, b.Dir, file)
			got := ""
			for _, name := range added {
				got += name + ": " + tools.Root.Get("tools").Get(name).Get("description").Text() + "\n"
			}
			if got += strings.Join(notes, "\n") + "\n"; got != b.File("want") {
				t.Errorf("got:\n%s\nwant:\n%s", got, b.File("want"))
			}
			if again, _, _ := declare(t, b.Dir, file); string(again.Text) != string(tools.Text) {
				t.Errorf("a second import changed the file to:\n%s", again.Text)
			}
			if _, err := os.Stat(filepath.Join(b.Dir, filepath.Dir(file), "was-run")); err == nil {
				t.Error("the file was run")
			}

			b.Open()
			if _, err := exec.LookPath(runner); err != nil {
				t.Skipf("the tools were not called, because %s is not installed", runner)
			}
			for line := range strings.Lines(b.File("calls")) {
				call, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
				name, input, _ := strings.Cut(call, " ")
				if outcome, text := b.Try(name, input); !strings.Contains(text, want) || (outcome == "ok") == (want == "invalid input") {
					t.Errorf("%s: got %s, %q; want %q", call, outcome, text, want)
				}
			}
		})
	}
}

func TestRunners(t *testing.T) {
	const scripts, rule = "-- a/package.json --\n{\"scripts\": {\"x\": \"true\"}}\n", " --\nx:\n\ttrue\n"
	for _, c := range []struct{ file, archive, want string }{
		{"a/package.json", scripts, "npm run x"},
		{"a/package.json", scripts + "-- ../yarn.lock --", "npm run x"},
		{"a/package.json", scripts + "-- pnpm-lock.yaml --", "pnpm run x"},
		{"a/package.json", scripts + "-- pnpm-lock.yaml --\n-- a/bun.lock --", "bun run x"},
		{"a/package.json", scripts + "-- package-lock.json --\n-- package.json --\n{\"packageManager\": \"yarn@4.1.0\"}", "yarn run x"},
		{"a/package.json", scripts + "-- package.json --\n{\"packageManager\": \"./mine@1\"}", "npm run x"},
		{"Makefile", "-- GNUmakefile --\n-- Makefile" + rule, "make -f Makefile x"},
		{"ci.mk", "-- ci.mk --\ninclude ci.mk\n.RECIPEPREFIX = >\nx:\n> true\n", "make -f ci.mk x"},
		{"ci.just", "-- ci.just" + rule, "just --justfile ci.just x"},
		{"Taskfile.yml", "-- Taskfile.yml --\ntasks: {x: 'true'}", "task x"},
	} {
		tools, _, _ := declare(t, testkit.Dir(t, c.archive), c.file)
		if got := strings.Join(tools.Root.Get("tools").Get("x").Get("command").Texts(), " "); got != c.want {
			t.Errorf("got %q, want %q, from:\n%s", got, c.want, c.archive)
		}
	}
}

func TestIncludesThatAreNotFollowed(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"Makefile", "include ../outside.mk\nx: ; true\n-- ../outside.mk --\ny: ; true", "outside the workspace"},
		{"Makefile", "include $(shell pwd)/a.mk\nx: ; true", "only make could find"},
		{"justfile", "import 'justfile'\nx:", "read already"},
		{"Taskfile.yml", "tasks: {x: 'true'}\nincludes: {a: 'https://a.example/Taskfile.yml'}", "only task could find"},
	} {
		_, added, notes := declare(t, testkit.Dir(t, "-- "+c.file+" --\n"+c.text), c.file)
		if testkit.Contains(t, strings.Join(notes, "\n"), c.want); len(added) != 1 {
			t.Errorf("%s: declared %q", c.text, added)
		}
	}
}
