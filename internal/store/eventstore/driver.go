package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/basisd/basisd/agent"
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
	return &driver{Store: s, token: token, summary: summary, release: release}, nil
}

type driver struct {
	*Store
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
	s := step{token: d.token, after: d.summary.Seq, summary: d.summary, rows: make([]eventRow, len(events))}
	for i, e := range events {
		if c := s.summary; e.Seq != c.Seq+1 {
			return fmt.Errorf("event %d cannot follow event %d of conversation %q: resume it, to go on from what is stored",
				e.Seq, c.Seq, c.ID)
		}
		if s.rows[i], err = encodeEvent(e); err != nil {
			return err
		}
		if summarise(&s.summary, e); e.Type == agent.RunFinished {
			s.finished = append(s.finished, e.RunID)
		} else if e.Outcome == string(agent.Interrupted) {
			s.interrupted = append(s.interrupted, e.CallID)
		}
	}
	store := s.storeInFile
	if d.db.Pool != nil {
		store = s.storeOnServer
	}
	switch err = store(ctx, d.db); {
	case errors.Is(err, sql.ErrNoRows):
		return fmt.Errorf("this process has lost its hold: %w", agent.ErrBusy)
	case err == nil:
		if d.summary = s.summary; d.OnAppend != nil {
			d.OnAppend(d.summary.ID)
		}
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
