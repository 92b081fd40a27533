package database

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"

	"github.com/pressly/goose/v3"
)

// Snapshot writes the SQLite database at path, as of one moment, to a new file that needs no -wal. Both paths are absolute.
// It holds up no writer, and migrates nothing, since the server that is running may be older than we are.
func Snapshot(ctx context.Context, path, to string) error {
	db := connect(path)
	defer db.Close()
	if _, err := db.Exec(ctx, `VACUUM INTO $1`, to); err != nil {
		return err
	}
	return Verify(ctx, to)
}

// OpenSnapshot opens a snapshot to be read as it is, with tables that may be of an earlier version.
func OpenSnapshot(path string) *DB {
	db := sql.OpenDB(connector((&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&immutable=1"}).String()))
	return &DB{Path: path, readers: db, writer: db}
}

// Verify reads all of a snapshot, and fails unless it is sound, and one that this basisd can open. It changes nothing.
func Verify(ctx context.Context, path string) error {
	db := OpenSnapshot(path).readers
	defer db.Close()
	var verdict string
	if err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); IsDamaged(err) {
		return fmt.Errorf("it is damaged: %w", err)
	} else if err != nil {
		return err
	} else if verdict != "ok" {
		return fmt.Errorf("it is damaged: %s", verdict)
	} else if err := checkOurs(ctx, db); err != nil {
		return err
	}
	_, err := migrator(ctx, db, goose.DialectSQLite3)
	return err
}
