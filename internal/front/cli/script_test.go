package cli_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/cli"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) {
	testkit.Roles["basisd"] = func() {
		folders.System = filepath.Join(os.Getenv("HOME"), "etc")
		os.Exit(cli.Main(os.Args[1:]))
	}
	testkit.Main(m)
}

// TestScripts runs testdata/*.txtar, with basisd, testplugin, testserver and release on PATH and $WORK/home as HOME.
func TestScripts(t *testing.T) {
	bin := testkit.Dir(t, `
-- basisd --
#!/bin/sh
exec "$SELF" basisd "$@"
-- testplugin --
#!/bin/sh
exec "$SELF" testplugin
-- testserver --
#!/bin/sh
exec "$SELF" testserver
-- release --
#!/bin/sh
# release DIR TAG [OPTION…] commits all of a folder, and tags that.
cd "$1" && tag=$2 && shift 2 && git init -q -b main && git add -A && git commit -q --allow-empty -m "$tag" && git tag -f "$@" "$tag"
`)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", testkit.RaceOptions)
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
				env.Vars = append(env.Vars, who+"_NAME=a", who+"_EMAIL=a@example.com")
			}
			env.Values["t"], env.Values["git"] = env.T(), new(*httptest.Server)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "await": await, "replace": replace, "gitserver": gitServer,
		},
	})
}

// exits CODE PROGRAM ARGS… runs a program that must exit with exactly that code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS…")
	}
	err, code := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exited with %d, want %s", code, args[0])
	}
}

// await FILE TEXT waits until a file contains the text.
func await(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: await FILE TEXT")
	}
	testkit.Eventually(ts.Value("t").(testing.TB), args[0]+" has "+args[1], func() bool {
		return strings.Contains(testkit.Read(ts.MkAbs(args[0])), args[1])
	})
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 || !strings.Contains(ts.ReadFile(args[0]), args[1]) {
		ts.Fatalf("usage: replace FILE OLD NEW, with an OLD that is in the file")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o666))
}

// gitserver serves the repositories in $WORK at $GIT, and ! gitserver stops that.
func gitServer(ts *testscript.TestScript, negated bool, _ []string) {
	server := ts.Value("git").(**httptest.Server)
	if negated {
		(*server).Close()
		return
	}
	*server = testkit.GitServer(ts.Value("t").(testing.TB), ts.Getenv("WORK"))
	ts.Setenv("GIT", (*server).URL)
}
