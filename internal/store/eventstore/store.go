// Package eventstore keeps conversations in the database, which several processes may share.
package eventstore

import (
	"context"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/store/database"
)

// Store is an [agent.Store].
type Store struct {
	OnAppend func(conversation string) // called after each write of events; may be nil

	db    *database.DB
	locks locks
}

var _ agent.Store = (*Store)(nil)

// locks says who may drive a conversation.
type locks interface {
	// take gets the sole right to a conversation, or fails with [agent.ErrBusy]. A right that can lapse has a token.
	take(ctx context.Context, id string) (token string, release func(), err error)

	// held reports whether anyone has that right. It never makes take fail.
	held(ctx context.Context, id string) (bool, error)
}

// New returns the store in a database, which stays the caller's to close.
func New(ctx context.Context, db *database.DB) (*Store, error) {
	if db.Pool != nil {
		return &Store{db: db, locks: &leases{db: db, tokens: map[string]string{}}}, nil
	}
	locks, err := openFileLocks(ctx, db.Path)
	return &Store{db: db, locks: locks}, err
}
