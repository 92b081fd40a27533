// Package sqlstore keeps conversations in a SQLite file or in PostgreSQL, which several processes may share.
//
// An event that has been appended survives kill -9. On SQLite a power cut can lose the
// latest events, but leaves no gap. The file must be on a local disk.
package sqlstore

import (
	"context"
	"errors"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/database"
	"github.com/basisd/basisd/internal/eventstore"
)

// Store is an [agent.Store] that has to be closed.
type Store struct {
	agent.Store
	db *database.DB
}

// Open opens the store at path, and makes it if it is not there. Its locks are in the folder path-locks.
// A path that starts with postgres:// is a database's URL, where a dead driver keeps its conversation for up to 12 seconds.
func Open(ctx context.Context, path string) (*Store, error) {
	db, err := database.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	store, err := eventstore.New(ctx, db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{store, db}, nil
}

// Close closes the store. Its drivers can append no more, and must still be released.
func (s *Store) Close() error { return s.db.Close() }
