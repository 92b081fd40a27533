package flock

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) {
	// A parent takes a lock, and dies with it while its child lives on.
	testkit.Roles["parent"] = func() {
		if _, err := File(os.Args[1]); err != nil {
			panic(err)
		}
		child := command("child")
		child.Stdin, child.Stdout = os.Stdin, os.Stdout
		if err := child.Start(); err != nil {
			panic(err)
		}
	}
	testkit.Roles["child"] = func() {
		fmt.Println("started")
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	testkit.Main(m)
}

func command(role string, args ...string) *exec.Cmd {
	argv := testkit.Command(role, args...)
	return exec.Command(argv[0], argv[1:]...)
}

var must = testkit.Must

func TestAChildDoesNotInheritALock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	in, keepAlive, err := os.Pipe()
	must(t, err)
	defer keepAlive.Close()
	said, out, err := os.Pipe()
	must(t, err)
	defer said.Close()
	parent := command("parent", path)
	parent.Stdin, parent.Stdout = in, out
	must(t, errors.Join(parent.Run(), in.Close(), out.Close()))
	_, err = bufio.NewReader(said).ReadString('\n')
	must(t, err)
	unlock, err := File(path)
	must(t, err)
	unlock()
}

func TestFolderWaitsUntilCancelled(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Folder(t.Context(), dir)
	must(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 5*poll)
	defer cancel()
	if _, err := Folder(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
