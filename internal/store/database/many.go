package database

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// perStatement is how many parameters one statement gets. More save little on PostgreSQL, and SQLite's driver binds them in quadratic time.
const perStatement = 128

// InsertAll adds rows to a table, which is given with its columns: "t (a, b)".
func InsertAll(ctx context.Context, tx *sql.Tx, table string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	for some := range slices.Chunk(rows, perStatement/len(rows[0])) {
		lists := make([]string, len(some))
		for i, row := range some {
			lists[i] = parameters(i*len(row), len(row))
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO "+table+" VALUES "+strings.Join(lists, ", "), slices.Concat(some...)...); err != nil {
			return err
		}
	}
	return nil
}

// CollectAmong is CollectIn for a statement that ends in IN, to which it gives any number of values. Their rows come in no order.
func CollectAmong[T, V any](
	ctx context.Context, tx *sql.Tx, scan func(Row) (T, error), query string, values []V, args ...any,
) (all []T, _ error) {
	for some := range slices.Chunk(values, perStatement) {
		given := slices.Clone(args)
		for _, v := range some {
			given = append(given, v)
		}
		rows, err := CollectIn(ctx, tx, scan, query+" "+parameters(len(args), len(some)), given...)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// ExecAmong is CollectAmong for a statement that gives no rows.
func ExecAmong[V any](ctx context.Context, tx *sql.Tx, statement string, values []V, args ...any) error {
	_, err := CollectAmong(ctx, tx, One[any], statement, values, args...)
	return err
}

func parameters(after, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = "$" + strconv.Itoa(after+i+1)
	}
	return "(" + strings.Join(names, ", ") + ")"
}
