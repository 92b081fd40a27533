package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/database"
)

// Drive takes the sole right to add to a conversation, or fails with [agent.ErrBusy] or [agent.ErrNotFound].
func (s *Store) Drive(ctx context.Context, id string) (agent.Driver, error) {
	release, err := s.locks.take(ctx, id)
	if err != nil {
		return nil, err
	}
	// Only with the lock is it certain that nobody is deleting it.
	if _, err := s.stored(ctx, id); err != nil {
		release()
		return nil, err
	}
	return &driver{db: s.db, id: id, release: release}, nil
}

type driver struct {
	db *database.DB
	id string

	mu      sync.Mutex // so that no append outlasts the right to it
	release func()     // nil once it has been called
}

func (d *driver) Append(ctx context.Context, events ...agent.Event) (err error) {
	// Encoded first, to keep the other writers waiting no longer than need be.
	rows := make([]eventRow, len(events))
	for i, e := range events {
		if rows[i], err = encodeEvent(e); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.release == nil {
		return errors.New("the conversation has been released: drive it again to add to it")
	}
	return d.db.Write(ctx, func(tx *sql.Tx) error {
		c, err := scanConversation(tx.QueryRowContext(ctx, selectOne, d.id))
		if err != nil {
			return err
		}
		for i, e := range events {
			if e.Seq != c.Seq+1 {
				return fmt.Errorf("event %d cannot follow event %d of conversation %q: resume it, to go on from what is stored", e.Seq, c.Seq, d.id)
			}
			if err := rows[i].insert(ctx, tx, d.id); err != nil {
				return err
			}
			c.Apply(e)
		}
		return updateConversation(ctx, tx, c)
	})
}

func (d *driver) Release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.release != nil {
		d.release()
		d.release = nil
	}
}
