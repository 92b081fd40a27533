package sqlstore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func wantLockFiles(t *testing.T, where string, want int) {
	t.Helper()
	files, err := os.ReadDir(where + "-locks")
	must(t, err)
	if len(files) != want {
		t.Errorf("the lock files are %v, want %d", files, want)
	}
}

func TestAnyIDHasOneLockFileWhileItIsDriven(t *testing.T) {
	onlyWithFileLocks(t)
	where := place(t)
	s := open(t, where)
	for _, id := range []string{"a", "../a", "a/b", ".", "..", strings.Repeat("long", 100)} {
		create(t, s, id)
		d := drive(t, s, id)
		wantLockFiles(t, where, 1)
		d.Release()
		wantLockFiles(t, where, 0)
	}
}

func TestOpenRemovesOnlyTheLocksOfTheDead(t *testing.T) {
	onlyWithFileLocks(t)
	where := place(t)
	s := open(t, where)
	create(t, s, "dead")
	create(t, s, "alive")
	drive(t, s, "alive")
	p := startDriver(t, where, "dead")
	p.ask()
	p.kill()
	wantLockFiles(t, where, 2)
	wantBusy(t, open(t, where), "alive")
	wantLockFiles(t, where, 1)
}

func TestALinkToTheDatabaseSharesItsLocks(t *testing.T) {
	onlyWithFileLocks(t)
	where, link := place(t), filepath.Join(t.TempDir(), "link.db")
	s := open(t, where)
	create(t, s, "a")
	drive(t, s, "a")
	must(t, os.Symlink(where, link))
	wantBusy(t, open(t, link), "a")
}

func TestADriverWhoseLockWasRemovedCannotWriteOverItsSuccessor(t *testing.T) {
	onlyWithFileLocks(t)
	where := place(t)
	s := open(t, where)
	create(t, s, "a")
	first := drive(t, s, "a")
	must(t, os.RemoveAll(where+"-locks"))
	must(t, drive(t, open(t, where), "a").Append(t.Context(), used(1)))
	testkit.Contains(t, fmt.Sprint(first.Append(t.Context(), finished(1))), "lost its hold")
	first.Release()
	wantBusy(t, s, "a")
}
