package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) {
	testkit.Roles["opener"] = func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // the signal to start
		db, err := Open(context.Background(), os.Args[1])
		if err == nil {
			err = errors.Join(db.Write(context.Background(), add(os.Args[2])), db.Close())
		}
		if err != nil {
			panic(err)
		}
	}
	probeTimeout = time.Hour // a busy machine is no stalled database
	testkit.Main(m)
}

var must = testkit.Must

func mustOpen(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func add(id string) func(*sql.Tx) error {
	return func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO conversations (id, workspace, created, updated) VALUES ($1, '', 0, 0)`, id)
		return err
	}
}

func wantRows(t *testing.T, db *DB, want int) {
	t.Helper()
	var got int
	must(t, db.QueryRow(t.Context(), `SELECT count(*) FROM conversations`).Scan(&got))
	if got != want {
		t.Errorf("got %d rows, want %d", got, want)
	}
}

func wantMode(t *testing.T, want fs.FileMode, paths ...string) {
	t.Helper()
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", path, got, want)
		}
	}
}

func TestAnyPathGivesPrivateFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a b/c d.db", "why?/x?mode=ro", "#1/#2", "100%/%41", "file:é/:memory:"} {
		must(t, mustOpen(t, path).Write(t.Context(), add("a")))
		wantMode(t, 0o700, filepath.Dir(path))
		wantMode(t, 0o600, path, path+"-wal", path+"-shm")
	}
}

func TestARestoredFileIsMadePrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	must(t, errors.Join(mustOpen(t, path).Close(), os.Chmod(path, 0o644)))
	must(t, mustOpen(t, path).Write(t.Context(), add("a")))
	wantMode(t, 0o600, path, path+"-wal", path+"-shm")
}

func TestProcessesOpenANewFileTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "db")
	wait, signal, err := os.Pipe()
	must(t, err)
	defer wait.Close()
	defer signal.Close()
	openers := make([]*exec.Cmd, 8)
	for i := range openers {
		argv := testkit.Command("opener", path, fmt.Sprint(i))
		openers[i] = exec.Command(argv[0], argv[1:]...)
		openers[i].Stdin, openers[i].Stderr = wait, os.Stderr
		must(t, openers[i].Start())
	}
	err = signal.Close()
	for _, opener := range openers {
		err = errors.Join(err, opener.Wait())
	}
	must(t, err)
	wantRows(t, mustOpen(t, path), len(openers))
}

func TestARefusedFileIsLeftUntouched(t *testing.T) {
	run := func(path, statement string) error {
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.Exec(statement)
		return errors.Join(err, db.Close())
	}
	t.Chdir(t.TempDir())
	newer := mustOpen(t, "newer")
	_, err := newer.Exec(t.Context(), `INSERT INTO `+versionTable+` (version_id, is_applied) VALUES (9999, true)`)
	must(t, errors.Join(
		err, newer.Close(),
		os.WriteFile("byte", []byte("\n"), 0o600),
		os.WriteFile("notes", []byte(strings.Repeat("my notes\n", 1000)), 0o600),
		run("other", `CREATE TABLE recipes (name TEXT)`),
	))
	const foreign = "not a database of basisd's"
	for path, want := range map[string]string{"byte": foreign, "notes": foreign, "other": foreign, "newer": "upgrade basisd"} {
		must(t, os.Chmod(path, 0o644))
		before := testkit.Read(path)
		had, _ := filepath.Glob(path + "-*")
		_, err := Open(t.Context(), path)
		testkit.Contains(t, fmt.Sprint(err), "open "+path, want)
		if beside, _ := filepath.Glob(path + "-*"); testkit.Read(path) != before || len(beside) != len(had) {
			t.Errorf("%s has changed, or has %v beside it", path, beside)
		}
		wantMode(t, 0o644, path)
	}
}

func TestAWriteThatFailsOrIsCancelledChangesNothing(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := db.Write(ctx, func(tx *sql.Tx) error { return errors.Join(add("a")(tx), io.EOF) })
	if !errors.Is(err, io.EOF) {
		t.Errorf("failed: %v", err)
	}
	err = db.Write(ctx, func(tx *sql.Tx) error {
		defer cancel()
		return add("a")(tx)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	must(t, db.Write(t.Context(), add("b")))
	wantRows(t, db, 1)
}

func TestAReaderWaitsForNoWriterAndCannotWrite(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
	must(t, db.Write(t.Context(), func(tx *sql.Tx) error {
		defer wantRows(t, db, 0)
		return add("a")(tx)
	}))
	err := db.QueryRow(t.Context(), `DELETE FROM conversations RETURNING id`).Scan(new(string))
	testkit.Contains(t, fmt.Sprint(err), "readonly")
}
