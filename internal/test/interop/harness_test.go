//go:build interop

package interop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

// patience is only there to end a test that has failed.
const patience = 5 * time.Minute

// installed is the folder, outside the checkout, that holds basisd and the plugins.
var installed string

func TestMain(m *testing.M) {
	var err error
	if installed, err = os.MkdirTemp("", "installed"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(installed)
	build := exec.Command("go", "build", "-tags", "interop", "-o", installed, "../../../cmd/basisd",
		"../../../examples/plugins/...", "./fixtures")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building basisd: %v\n%s", err, output))
	}
	m.Run()
}

// user is someone with an empty home folder, and basisd on their PATH.
type user struct{ home string }

func newUser(t *testing.T) user { return user{home: t.TempDir()} }

// command prepares a program that sees nothing of the machine's environment but PATH.
func (u user) command(t *testing.T, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = u.home
	cmd.Env = []string{"HOME=" + u.home, "PATH=" + installed + ":" + os.Getenv("PATH")}
	cmd.WaitDelay = patience // in case a grandchild keeps its output open
	return cmd
}

// ours returns the full path of a file in this folder, for programs that start in another.
func ours(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	if _, missing := os.Stat(path); err != nil || missing != nil {
		t.Fatalf("%v: run these tests with `make interop`", errors.Join(err, missing))
	}
	return path
}

// pinned returns the path of one of the programs that package.json pins.
func pinned(t *testing.T, name string) string {
	t.Helper()
	return ours(t, filepath.Join("node_modules", ".bin", name))
}

// npm prepares a pinned program.
func (u user) npm(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	return u.command(t, pinned(t, name), args...)
}

// basisd runs a command that must succeed, and returns its stdout.
func (u user) basisd(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := u.command(t, filepath.Join(installed, "basisd"), args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("basisd %q: %v\n%s", args, err, &stderr)
	}
	return stdout
}

// repository writes a txtar archive into a new folder, and trusts it.
func (u user) repository(t *testing.T, archive string) string {
	t.Helper()
	dir := testkit.Dir(t, archive)
	u.basisd(t, "trust", "--yes", "-C", dir)
	return dir
}

// serve starts `basisd mcp --http` on a free port, and returns its URL without a path.
func (u user) serve(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := u.command(t, filepath.Join(installed, "basisd"), slices.Concat([]string{"mcp", "--http", "127.0.0.1:0"}, args)...)
	cmd.Env = append(cmd.Env, env...)
	return listen(t, cmd)
}

var announcement = regexp.MustCompile(`at (http://127\.0\.0\.1:\d+)/`)

// listen starts a server, and returns the URL that it announces. When the test ends it must stop cleanly.
func listen(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(t, err)
	defer stderr.Close()
	cmd.Stderr = stderr
	must(t, cmd.Start())
	t.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil || t.Failed() {
			t.Errorf("the server ended with error %v, having said:\n%s", err, testkit.Read(stderr.Name()))
		}
	})
	var match []string
	testkit.Eventually(t, "the server listens", func() bool {
		match = announcement.FindStringSubmatch(testkit.Read(stderr.Name()))
		return match != nil
	})
	return match[1]
}

var must = testkit.Must
