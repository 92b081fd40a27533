package database

import (
	"context"
	"errors"
)

// DeleteMany runs a statement that may delete a lot. SQLite writes zeros over what is deleted, which takes as much room in its log.
// On a full disk it goes without, since deleting is how room is made.
func (db *DB) DeleteMany(ctx context.Context, statement string, args ...any) error {
	_, err := db.Exec(ctx, statement, args...)
	if db.Pool == nil && IsFull(err) {
		return db.execWith(ctx, "secure_delete(FAST)", overwrite, statement, args...)
	}
	return err
}

// EmptyLog drops the old pages in SQLite's -wal file, where deleted rows can still be read.
// Writers wait meanwhile, so it soon gives way to a long reader, such as a backup.
func (db *DB) EmptyLog(ctx context.Context) {
	if db.Pool == nil {
		_ = db.execWith(ctx, "busy_timeout(500)", lockWait, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
}

// execWith runs one statement under a pragma, and then puts the usual one back.
func (db *DB) execWith(ctx context.Context, pragma, usual, statement string, args ...any) error {
	conn, err := db.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err = conn.ExecContext(ctx, "PRAGMA "+pragma); err == nil {
		_, err = conn.ExecContext(ctx, statement, args...)
	}
	_, stuck := conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA "+usual)
	return db.noteDamage(errors.Join(err, stuck))
}
