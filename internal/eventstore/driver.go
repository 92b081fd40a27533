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
	token, release, err := s.locks.take(ctx, id)
	if err != nil {
		return nil, err
	}
	// Only with the lock is it certain that nobody is changing or deleting it.
	summary, err := s.stored(ctx, id)
	if err != nil {
		release()
		return nil, err
	}
	return &driver{db: s.db, token: token, summary: summary, release: release}, nil
}

type driver struct {
	db    *database.DB
	token string

	mu      sync.Mutex // so that no append outlasts the right to it
	summary agent.Conversation
	release func() // nil once it has been called
}

func (d *driver) Append(ctx context.Context, events ...agent.Event) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.release == nil {
		return errors.New("the conversation has been released: drive it again to add to it")
	}
	// Encoded first, to keep the other writers waiting no longer than need be.
	c, rows := d.summary, make([]eventRow, len(events))
	for i, e := range events {
		if e.Seq != c.Seq+1 {
			return fmt.Errorf("event %d cannot follow event %d of conversation %q: resume it, to go on from what is stored", e.Seq, c.Seq, c.ID)
		}
		if rows[i], err = encodeEvent(e); err != nil {
			return err
		}
		c.Apply(e)
	}
	err = d.db.Write(ctx, func(tx *sql.Tx) error {
		err := d.advance(ctx, tx, c)
		for i, e := range events {
			if err == nil {
				err = rows[i].insert(ctx, tx, c.ID)
			}
			if err == nil && e.Type == agent.RunFinished { // at once, so that whoever sees the end may send again
				_, err = tx.ExecContext(ctx, `DELETE FROM runs WHERE id = $1`, e.RunID)
			}
		}
		return err
	})
	if err == nil {
		d.summary = c
	}
	return err
}

// advance stores the summary, unless someone else has taken the conversation.
func (d *driver) advance(ctx context.Context, tx *sql.Tx, c agent.Conversation) error {
	const update = `UPDATE conversations SET title = $4, model = $5, status = $6, input_tokens = $7, output_tokens = $8,
		cache_read_tokens = $9, cache_write_tokens = $10, seq = $11, updated = $12 WHERE id = $1 AND seq = $2 AND $3 IN ('', lease) RETURNING id`
	err := tx.QueryRowContext(ctx, update, c.ID, d.summary.Seq, d.token, c.Title, c.Model, c.Status,
		c.Usage.Input, c.Usage.Output, c.Usage.CacheRead, c.Usage.CacheWrite, c.Seq, c.Updated.UnixMicro()).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("this process has lost its hold: %w", agent.ErrBusy)
	}
	return err
}

func (d *driver) Release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.release != nil {
		d.release()
		d.release = nil
	}
}
