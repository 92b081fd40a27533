//go:build agents

package agents

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/testkit"
)

// patience is only there to end a test that has failed.
const patience = 3 * time.Minute

// installed is the folder, outside the checkout, that holds basisd.
var installed string

func TestMain(m *testing.M) {
	var err error
	if installed, err = os.MkdirTemp("", "installed"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(installed)
	if output, err := exec.Command("go", "build", "-o", installed, "../../../cmd/basisd").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building basisd: %v\n%s", err, output))
	}
	m.Run()
}

// user is someone with a new home folder and one trusted repository, who sees nothing of the machine's environment but PATH.
type user struct {
	*testing.T
	home, repo string
	env        []string
}

func newUser(t *testing.T, archive string) *user {
	u := &user{T: t, home: t.TempDir(), repo: testkit.Dir(t, archive)}
	// The data folder is moved, to show that the hook and the server both follow it.
	u.env = []string{"HOME=" + u.home, "PATH=" + installed + ":" + os.Getenv("PATH"), "BASIS_DATA_DIR=" + t.TempDir()}
	u.run("git", "init", "--quiet")
	u.basisd("trust", "--yes")
	return u
}

// command prepares a program in a process group of its own, which ends with the test.
func (u *user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = u.repo, u.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second // in case a grandchild keeps its output open
	return cmd
}

// run runs a program that must succeed, and returns its stdout.
func (u *user) run(program string, args ...string) string {
	u.Helper()
	var stderr bytes.Buffer
	cmd := u.command(program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	u.Logf("%s %q said:\n%s%s", filepath.Base(program), args, stdout, &stderr)
	return string(stdout)
}

func (u *user) basisd(args ...string) string {
	u.Helper()
	return u.run(filepath.Join(installed, "basisd"), args...)
}

// pinned returns the path of one of the programs that package.json pins.
func (u *user) pinned(name string) string {
	path, err := filepath.Abs(filepath.Join("node_modules", ".bin", name))
	u.must(err)
	if _, err := os.Stat(path); err != nil {
		u.Fatalf("%v: run these tests with `make interop-agents`", err)
	}
	return path
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}
