// Package sqlstore keeps conversations in a SQLite file or in PostgreSQL, which several processes may share.
//
// An event that has been appended survives kill -9. On SQLite a power cut can lose the
// latest events, but leaves no gap. The file must be on a local disk.
package sqlstore

import (
	"context"
	"errors"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/eventstore"
)

// Store is an [agent.Store] that can also list and delete conversations, and has to be closed.
type Store struct {
	events *eventstore.Store
	db     *database.DB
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

// Create adds a conversation with no events. Its ID must be new.
func (s *Store) Create(ctx context.Context, c agent.Conversation) error {
	return s.events.Create(ctx, c)
}

// Get returns a conversation's whole summary, or fails with [agent.ErrNotFound].
func (s *Store) Get(ctx context.Context, id string) (agent.Conversation, error) {
	return s.events.Get(ctx, id)
}

// Events returns up to limit events that come after a Seq. [agent.Events] reads them all.
func (s *Store) Events(ctx context.Context, id string, after int64, limit int) ([]agent.Event, error) {
	return s.events.Events(ctx, id, after, limit)
}

// Drive takes the sole right to add to a conversation, or fails with [agent.ErrBusy] or [agent.ErrNotFound].
func (s *Store) Drive(ctx context.Context, id string) (agent.Driver, error) {
	return s.events.Drive(ctx, id)
}

// List returns the conversations of a workspace, or with "" of all, the last changed first.
func (s *Store) List(ctx context.Context, workspace string) ([]agent.Conversation, error) {
	return s.events.List(ctx, workspace)
}

// Delete removes a conversation and its events, or fails as Drive does.
func (s *Store) Delete(ctx context.Context, id string) error { return s.events.Delete(ctx, id) }

// Close closes the store. Its drivers can append no more, and must still be released.
func (s *Store) Close() error { return s.db.Close() }
