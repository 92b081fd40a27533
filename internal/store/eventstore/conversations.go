package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/store/database"
)

const (
	selectAll = `SELECT id, workspace, title, model, status,
		input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, seq, created, updated FROM conversations`
	selectOne = selectAll + ` WHERE id = $1`
)

// Create adds a conversation with no events. Its ID must be new.
func (s *Store) Create(ctx context.Context, c agent.Conversation) error {
	if c.ID == "" {
		return errors.New("a conversation needs an id")
	}
	return s.db.Write(ctx, func(tx *sql.Tx) error {
		const insert = `INSERT INTO conversations (id, workspace, created, updated) VALUES ($1, $2, $3, $3)
			ON CONFLICT DO NOTHING RETURNING id`
		err := tx.QueryRowContext(ctx, insert, c.ID, c.Workspace, time.Now().UnixMicro()).Scan(new(string))
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("there is already a conversation %q: resume it, or choose another id", c.ID)
		}
		return err
	})
}

// Get finds a conversation, or fails with [agent.ErrNotFound].
func (s *Store) Get(ctx context.Context, id string) (agent.Conversation, error) {
	c, err := s.stored(ctx, id)
	if err != nil {
		return c, err
	}
	return s.current(ctx, c)
}

// List returns the conversations of a workspace, or with "" of all, the last changed first.
func (s *Store) List(ctx context.Context, workspace string) ([]agent.Conversation, error) {
	query, args := selectAll, []any{}
	if workspace != "" {
		query, args = selectAll+` WHERE workspace = $1`, []any{workspace}
	}
	stored, err := database.Collect(ctx, s.db, scanConversation, query+` ORDER BY id`, args...)
	if err != nil {
		return nil, err
	}
	list := make([]agent.Conversation, 0, len(stored))
	for _, c := range stored {
		switch c, err := s.current(ctx, c); {
		case err == nil:
			list = append(list, c)
		case !errors.Is(err, agent.ErrNotFound): // else it has just been deleted
			return nil, err
		}
	}
	slices.SortStableFunc(list, func(a, b agent.Conversation) int { return b.Updated.Compare(a.Updated) })
	return list, nil
}

// Delete removes a conversation and its events, or fails as Drive does.
func (s *Store) Delete(ctx context.Context, id string) error {
	d, err := s.Drive(ctx, id)
	if err != nil {
		return err
	}
	defer d.Release()
	return s.db.DeleteMany(ctx, `DELETE FROM conversations WHERE id = $1`, id)
}

// stored returns a summary as its last event left it.
func (s *Store) stored(ctx context.Context, id string) (agent.Conversation, error) {
	return scanConversation(s.db.QueryRow(ctx, selectOne, id))
}

// current corrects the status of a run that has lost its driver.
func (s *Store) current(ctx context.Context, c agent.Conversation) (agent.Conversation, error) {
	if c.Status != agent.Running {
		return c, nil
	}
	if held, err := s.locks.held(ctx, c.ID); held || err != nil {
		return c, err
	}
	// The driver may have finished in good order since c was read.
	now, err := s.stored(ctx, c.ID)
	if now.Seq == c.Seq {
		now.Status = agent.Interrupted
	}
	return now, err
}

func scanConversation(row database.Row) (agent.Conversation, error) {
	var c agent.Conversation
	var created, updated int64
	err := row.Scan(&c.ID, &c.Workspace, &c.Title, &c.Model, &c.Status,
		&c.Usage.Input, &c.Usage.Output, &c.Usage.CacheRead, &c.Usage.CacheWrite, &c.Seq, &created, &updated)
	if errors.Is(err, sql.ErrNoRows) {
		return c, agent.ErrNotFound
	}
	c.Created, c.Updated = time.UnixMicro(created).UTC(), time.UnixMicro(updated).UTC()
	return c, err
}
