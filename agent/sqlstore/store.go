// Package sqlstore keeps conversations in a SQLite file, which several processes may share.
//
// An event that has been appended survives kill -9. A power cut can lose the
// latest events, but leaves no gap. The file must be on a local disk.
package sqlstore

import (
	"context"
	"errors"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/database"
)

// Store is an [agent.Store].
type Store struct {
	db    *database.DB
	locks locks
}

var _ agent.Store = (*Store)(nil)

// locks says who may drive a conversation.
type locks interface {
	// take gets the sole right to a conversation, or fails with [agent.ErrBusy].
	take(ctx context.Context, id string) (release func(), err error)

	// held reports whether anyone has that right. It never makes take fail.
	held(ctx context.Context, id string) (bool, error)
}

// Open opens the store at path, and makes it if it is not there. Its locks are in the folder path-locks.
func Open(ctx context.Context, path string) (*Store, error) {
	db, err := database.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	locks, err := openFileLocks(ctx, path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db: db, locks: locks}, nil
}

// Close closes the store. Its drivers can append no more, and must still be released.
func (s *Store) Close() error { return s.db.Close() }

// scanner is a row of a query's result.
type scanner interface{ Scan(into ...any) error }

// collect runs a query, and reads each of its rows with scan.
func collect[T any](ctx context.Context, db *database.DB, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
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
