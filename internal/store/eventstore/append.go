package eventstore

import (
	"context"
	"database/sql"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/store/database"
)

// advance stores a summary, unless someone else has taken the conversation: it then returns no row.
const advance = `UPDATE conversations SET title = $4, model = $5, status = $6, input_tokens = $7, output_tokens = $8,
	cache_read_tokens = $9, cache_write_tokens = $10, seq = $11, updated = $12
	WHERE id = $1 AND seq = $2 AND $3 IN ('', lease) RETURNING id`

// step is one Append, ready to be stored.
type step struct {
	token    string
	after    int64 // the Seq that it follows
	summary  agent.Conversation
	rows     []eventRow
	finished []string // runs

	// Calls whose question may have outlived its process, and is closed with their last event.
	interrupted []string
}

func (s step) arguments() []any {
	c := s.summary
	return []any{c.ID, s.after, s.token, c.Title, c.Model, c.Status,
		c.Usage.Input, c.Usage.Output, c.Usage.CacheRead, c.Usage.CacheWrite, c.Seq, c.Updated.UnixMicro()}
}

func (s step) storeInFile(ctx context.Context, db *database.DB) error {
	return db.Write(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, advance, s.arguments()...).Scan(new(string))
		for _, r := range s.rows {
			if err == nil {
				err = r.insert(ctx, tx, s.summary.ID)
			}
		}
		for _, call := range s.interrupted {
			if err == nil {
				_, err = tx.ExecContext(ctx, `UPDATE approvals SET expires = 0 WHERE id = $1`, call)
			}
		}
		return err
	})
}

// storeOnServer takes one statement, and so one round trip, in the middle of which no node can be paused.
// A run's row goes with its last event, so that whoever sees that may send again.
func (s step) storeOnServer(ctx context.Context, db *database.DB) error {
	const statement = `WITH held AS (` + advance + `),
		added AS (INSERT INTO events (conversation, ` + eventColumns + `) SELECT held.id, e.* FROM held,
			unnest($13::bigint[], $14::text[], $15::text[], $16::text[], $17::bytea[], $18::bytea[], $19::bytea[]) e),
		ended AS (DELETE FROM runs USING held WHERE runs.id = ANY ($20)),
		withdrawn AS (UPDATE approvals SET expires = 0 FROM held WHERE approvals.id = ANY ($21))
		SELECT id FROM held`
	return db.QueryRow(ctx, statement, append(s.arguments(),
		column(s.rows, func(r eventRow) int64 { return r.seq }),
		column(s.rows, func(r eventRow) string { return r.body }),
		column(s.rows, func(r eventRow) sql.NullString { return r.nativeProvider }),
		column(s.rows, func(r eventRow) sql.NullString { return r.nativeModel }),
		column(s.rows, func(r eventRow) []byte { return r.native }),
		column(s.rows, func(r eventRow) []byte { return r.text }),
		column(s.rows, func(r eventRow) []byte { return r.output }),
		s.finished, s.interrupted)...).Scan(new(string))
}

func column[T any](rows []eventRow, of func(eventRow) T) []T {
	values := make([]T, len(rows))
	for i, r := range rows {
		values[i] = of(r)
	}
	return values
}
