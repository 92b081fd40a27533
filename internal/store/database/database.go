// Package database opens basisd's one database, and keeps its tables up to date.
//
// Queries and migrations are in the SQL that SQLite and PostgreSQL share: $1
// for a parameter, BIGINT microseconds for a time, TEXT for JSON, BYTEA for bytes.
//
// A write that has returned survives the death of its process. On SQLite a power cut can
// lose the latest writes, but never part of one, and does not damage the file.
package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/hashicorp/go-hclog"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Name is the database's file in the data folder.
const Name = "basisd.db"

// DB is an open database. It is safe for concurrent use, and other processes may have the same one open.
type DB struct {
	Path string        // of SQLite's file, or else empty
	Pool *pgxpool.Pool // PostgreSQL's, or else nil

	Log hclog.Logger // is told when the result of [DB.Check] changes; if nil, hclog's default is

	readers *sql.DB
	writer  *sql.DB
	release func() // of the hold on SQLite's file; may be nil
	health  health
}

// Write runs change in a transaction, which it commits unless change fails.
// On SQLite writers take turns, so change must be quick, and must not call Write.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return db.noteDamage(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err = change(tx); err == nil {
		err = tx.Commit()
	}
	if errors.Is(err, sql.ErrTxDone) && ctx.Err() != nil {
		return ctx.Err() // which is what rolled it back
	}
	return db.noteDamage(err)
}

// Query reads rows, and waits for no writer. Close them before the next query: connections are few.
func (db *DB) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := db.readers.QueryContext(ctx, query, args...)
	return rows, db.noteDamage(err)
}

// QueryRow is Query for one row.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) *sql.Row {
	row := db.readers.QueryRowContext(ctx, query, args...)
	_ = db.noteDamage(row.Err()) // which Scan returns
	return row
}

// Close closes the database.
func (db *DB) Close() error {
	if db.Pool != nil {
		defer db.Pool.Close()
	}
	if db.release != nil {
		defer db.release()
	}
	return errors.Join(db.readers.Close(), db.writer.Close())
}

// Exec is Write for one statement. It returns how many rows that changed.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	result, err := db.writer.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, db.noteDamage(err)
	}
	return result.RowsAffected()
}

// Clock is SQL for the time in microseconds by the database's clock, which all who use it share.
func (db *DB) Clock() string {
	if db.Pool != nil {
		return Now
	}
	return `CAST(unixepoch('subsec') * 1000000 AS BIGINT)`
}

// Row is one row of a query's result.
type Row interface{ Scan(into ...any) error }

// One scans a row that has one column.
func One[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// Collect runs a query, and reads each of its rows with scan.
func Collect[T any](ctx context.Context, db *DB, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	all, err := scanAll(rows, scan)
	return all, db.noteDamage(err)
}

// Each is Collect for rows that are used one by one, and not kept.
func Each(ctx context.Context, db *DB, use func(Row) error, query string, args ...any) error {
	_, err := Collect(ctx, db, func(row Row) (none struct{}, _ error) { return none, use(row) }, query, args...)
	return err
}

// CollectIn is Collect within a transaction.
func CollectIn[T any](ctx context.Context, tx *sql.Tx, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, scan)
}

func scanAll[T any](rows *sql.Rows, scan func(Row) (T, error)) ([]T, error) {
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
