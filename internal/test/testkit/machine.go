package testkit

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// RaceOptions have a race end a child at once, and keep its exit from waiting a second for one.
const RaceOptions = "halt_on_error=1 atexit_sleep_ms=0"

// Machine is a HOME, and a trusted workspace in which to run basisd. The test binary needs the role "basisd".
type Machine struct {
	T    testing.TB
	Home string
	Dir  string
	Env  []string
}

// NewMachine returns a machine whose workspace holds an archive's files, with further variables as NAME=VALUE.
func NewMachine(t testing.TB, archive string, env ...string) Machine {
	home := t.TempDir()
	return Machine{t, home, Dir(t, archive), append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "GORACE="+RaceOptions, "BASIS_TRUST=1")}
}

// Command returns basisd with these arguments, not yet started. It is killed when the test ends.
func (m Machine) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.T.Context(), time.Hour) // ends a test that has failed
	m.T.Cleanup(cancel)
	argv := Command("basisd", args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = m.Dir, m.Env
	return cmd
}

// AwaitPID waits for a child to write its process id to a file in the workspace.
func (m Machine) AwaitPID(file string) string {
	m.T.Helper()
	Eventually(m.T, file+" is written", func() bool { return strings.HasSuffix(Read(m.Dir, file), "\n") })
	return Read(m.Dir, file)
}

// Log returns the workspace's audit log, a call to a line.
func (m Machine) Log() string {
	m.T.Helper()
	out, err := m.Command("log", "--json").Output()
	if err != nil {
		m.T.Fatal(err)
	}
	return string(out)
}
