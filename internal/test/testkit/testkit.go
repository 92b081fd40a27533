// Package testkit is what the tests share: an isolated environment, workspaces
// written as text archives, and child programs that misbehave on request.
package testkit

import (
	"errors"
	"os"

	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/rogpeppe/go-internal/txtar"
)

// Roles are the programs that a test binary can stand in for. Each reads its arguments from os.Args[1:].
var Roles = map[string]func(){"testplugin": Plugin, "testserver": Server}

// Main runs a package's tests with a temporary HOME and no other variable of
// the machine's but PATH. Started by a Command, it plays that role instead.
func Main(m *testing.M) {
	if len(os.Args) > 1 && Roles[os.Args[1]] != nil {
		os.Args = os.Args[1:]
	}
	if Roles[os.Args[0]] != nil { // also one that has started itself again
		Roles[os.Args[0]]()
		syscall.Exit(0) // not os.Exit, before which the race detector sleeps for a second
	}
	home, err := os.MkdirTemp("", "home")
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	path := os.Getenv("PATH")
	os.Clearenv()
	_, _ = os.Setenv("PATH", path), os.Setenv("HOME", home)
	folders.System = filepath.Join(home, "etc")
	m.Run()
}

// Command returns the command line that starts the test binary in a role.
func Command(role string, args ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, role}, args...)
}

// Dir returns a new canonical folder, with a space in its name, that holds an archive's files.
func Dir(t testing.TB, archive string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(parent, "my repo")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	Write(t, dir, archive)
	return dir
}

// Write writes a txtar archive into dir. A file that starts with #! is
// executable, and $SELF stands for the test binary.
func Write(t testing.TB, dir, archive string) {
	t.Helper()
	for _, f := range txtar.Parse([]byte(strings.ReplaceAll(archive, "$SELF", Command("")[0]))).Files {
		path, mode := filepath.Join(dir, f.Name), os.FileMode(0o644)
		if strings.HasPrefix(string(f.Data), "#!") {
			mode = 0o755
		}
		// A child forked meanwhile would hold the file open for writing, and so keep it from running.
		syscall.ForkLock.RLock()
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, mode))
		syscall.ForkLock.RUnlock()
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Read returns a file's text, or "" if there is no such file.
func Read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

// Eventually waits until a condition holds. Its limit is only there to end a test that has failed.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Gone waits until the process whose id is in pid, as text, has ended.
func Gone(t testing.TB, pid string) {
	t.Helper()
	id, err := strconv.Atoi(strings.TrimSpace(pid))
	if err != nil {
		t.Fatalf("%q is not a process id", pid)
	}
	Eventually(t, "process "+pid+" has ended", func() bool {
		// An orphan stays a zombie where nothing reaps it, as in many containers.
		return syscall.Kill(id, 0) != nil || strings.Contains(Read("/proc", strconv.Itoa(id), "stat"), ") Z ")
	})
}

// Contains fails the test unless text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%.2000s", part, text)
		}
	}
}

// Must ends the test if any of the errors is one.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
