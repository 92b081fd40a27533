package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// lasting are the tables that outlive a process, each after those that it refers to. The index of calls is made again.
var lasting = []string{"tenants", "sessions", "conversations", "events", "machines", "shipped_days", "shipped_lines"}

// CopyTo copies a SQLite database into an empty one on PostgreSQL, all or nothing. It counts the rows of each table.
func (db *DB) CopyTo(ctx context.Context, to *DB) (map[string]int64, error) {
	counts, ctx := map[string]int64{}, unhurried(ctx)
	return counts, db.Write(ctx, func(from *sql.Tx) error { // which keeps other writers out
		return pgx.BeginFunc(ctx, to.Pool, func(into pgx.Tx) error {
			for _, table := range lasting {
				var used bool
				_, err := into.Exec(ctx, `LOCK TABLE `+table)
				if err == nil {
					err = into.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+table+`)`).Scan(&used)
				}
				if used {
					return fmt.Errorf("nothing is copied, because the target already has %s: give an empty database", table)
				}
				if err == nil {
					counts[table], err = copyTable(ctx, from, into, table)
				}
				if err != nil {
					return fmt.Errorf("nothing is copied, because %s failed: %w", table, err)
				}
			}
			return nil
		})
	})
}

func copyTable(ctx context.Context, from *sql.Tx, into pgx.Tx, table string) (int64, error) {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	copied, err := into.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, nil
		}
		values, places := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			places[i] = &values[i]
		}
		return values, rows.Scan(places...)
	}))
	return copied, errors.Join(err, rows.Err())
}
