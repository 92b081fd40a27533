package database

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestALargeDeletionNeedsNoRoom(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
	must(t, db.Write(t.Context(), add(strings.Repeat("long", 1<<20))))
	db.EmptyLog(t.Context())
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	const statement = `DELETE FROM conversations`
	_, plain := db.Exec(t.Context(), statement)
	must(t, db.DeleteMany(t.Context(), statement), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	wantRows(t, db, 0)

	var overwrites, waits int
	must(t, db.writer.QueryRowContext(t.Context(), `PRAGMA secure_delete`).Scan(&overwrites),
		db.writer.QueryRowContext(t.Context(), `PRAGMA busy_timeout`).Scan(&waits))
	if !IsFull(plain) || overwrites != 1 || waits != 30000 {
		t.Errorf("with overwriting it gave %v; the settings are now %d and %d", plain, overwrites, waits)
	}
}
