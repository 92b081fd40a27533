package records

import (
	"context"
	"database/sql"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/store/database"
)

// pickUpTime is how long a node has to get hold of a queued run's conversation.
const pickUpTime = 10 * time.Second

// Run is a message to be answered. Only a cluster stores these, and each goes with its run's last event.
type Run struct {
	ID, Session, Tenant, Prompt string

	Trace     string // the sender's traceparent
	Cancelled bool
	Rescues   int // how often its node has been lost
}

// AddRun stores a run, unless its session has one, or allow objects to the number that its tenant has.
func (s Store) AddRun(ctx context.Context, r Run, allow func(going int) error) error {
	return s.inTurn(ctx, r.Tenant, func(tx *sql.Tx) error {
		var going, own int
		const count = `SELECT count(*), count(*) FILTER (WHERE session = $2) FROM runs WHERE tenant = $1`
		if err := tx.QueryRowContext(ctx, count, r.Tenant, r.Session).Scan(&going, &own); err != nil {
			return err
		} else if own > 0 {
			return agent.ErrBusy
		} else if err := allow(going); err != nil {
			return err
		}
		const insert = `INSERT INTO runs (id, session, tenant, prompt, trace, due)
			SELECT $1, id, $3, $4, $5, ` + database.Now + ` + $6 FROM conversations WHERE id = $2 RETURNING id`
		row := tx.QueryRowContext(ctx, insert, r.ID, r.Session, r.Tenant, []byte(r.Prompt), r.Trace, pickUpTime.Microseconds())
		_, err := database.One[string](row)
		return err
	})
}

// Run returns one that has not ended.
func (s Store) Run(ctx context.Context, id string) (r Run, err error) {
	err = s.db.QueryRow(ctx, `SELECT id, session, tenant, prompt, trace, cancelled = 1, rescues FROM runs WHERE id = $1`, id).
		Scan(&r.ID, &r.Session, &r.Tenant, &r.Prompt, &r.Trace, &r.Cancelled, &r.Rescues)
	return r, err
}

// CountRuns counts a tenant's or, given a session, that one's.
func (s Store) CountRuns(ctx context.Context, tenant, session string) (int, error) {
	return database.One[int](s.db.QueryRow(ctx, `SELECT count(*) FROM runs WHERE tenant = $1 AND $2 IN ('', session)`, tenant, session))
}

// CancelRun marks a session's run for its node to stop, and returns its id.
func (s Store) CancelRun(ctx context.Context, session string) (string, error) {
	return database.One[string](s.db.QueryRow(ctx, `UPDATE runs SET cancelled = 1 WHERE session = $1 RETURNING id`, session))
}

// CancelledRuns returns the ids of those that are so marked.
func (s Store) CancelledRuns(ctx context.Context) ([]string, error) {
	return database.Collect(ctx, s.db, database.One[string], `SELECT id FROM runs WHERE cancelled = 1`)
}

// TakeOrphans returns the ids of the runs that no node holds. Each goes to just one of the nodes that ask.
func (s Store) TakeOrphans(ctx context.Context) ([]string, error) {
	// One that has only been waiting its turn has not been rescued.
	const take = `UPDATE runs SET due = ` + database.Now + ` + $1, rescues = rescues + (c.status = 'running')::int FROM conversations c
		WHERE c.id = session AND due < ` + database.Now + ` AND c.lease_until < ` + database.Now + ` RETURNING runs.id`
	return database.Collect(ctx, s.db, database.One[string], take, pickUpTime.Microseconds())
}
