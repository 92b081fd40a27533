package tenancy

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/tracing"
)

const (
	pickUpTime    = 10 * time.Second // that a job has to get hold of its conversation
	maxRescues    = 20               // after which a run is taken to be what kills its nodes
	cancellations = "cancellations"  // a topic
)

// shared reports whether other machines may have the same database.
func (s *Service) shared() bool { return s.db.Pool != nil }

// checkVolume keeps out a node that lacks the copies, since it would fail every run that it took.
func (s *Service) checkVolume(ctx context.Context) error {
	var used bool
	err := s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM sessions WHERE ready = 1)`).Scan(&used)
	if _, missing := os.Stat(Dir(s.DataDir, "")); used && missing != nil {
		return fmt.Errorf("the database has sessions, and %s has none of their copies: mount the shared volume there", s.DataDir)
	}
	return err
}

// enqueue stores a message for any node to answer.
func (n *Session) enqueue(ctx context.Context, t *Tenant, runID, prompt string) error {
	s := n.service
	if strings.TrimSpace(prompt) == "" && (n.Status == agent.OK || n.Seq == 0) {
		return n.explain(agent.ErrNoPrompt)
	}
	err := t.inTurn(ctx, func(tx *sql.Tx) error {
		var going, own int
		const count = `SELECT count(*), count(*) FILTER (WHERE session = $2) FROM runs WHERE tenant = $1`
		if err := tx.QueryRowContext(ctx, count, t.ID, n.ID).Scan(&going, &own); err != nil {
			return err
		}
		s.mu.Lock()
		err := t.refuseRun(own > 0, going)
		s.mu.Unlock()
		if err != nil {
			return err
		}
		const insert = `INSERT INTO runs (id, session, tenant, prompt, trace, due)
			SELECT $1, id, $3, $4, $5, ` + database.Now + ` + $6 FROM conversations WHERE id = $2 RETURNING id`
		err = tx.QueryRowContext(ctx, insert, runID, n.ID, t.ID, []byte(prompt), tracing.Parent(ctx), pickUpTime.Microseconds()).Scan(new(string))
		if errors.Is(err, sql.ErrNoRows) { // it is being deleted
			return notFound("session", n.ID)
		}
		return err
	})
	if err == nil {
		_ = s.queue.Add(context.WithoutCancel(ctx), runID) // else a patrol finds it
	}
	return err
}

// perform is a job. Whatever it leaves undone, a patrol gives to another.
func (s *Service) perform(runID string) {
	var session, trace string
	var prompt []byte
	var cancelled, rescues int
	err := s.db.QueryRow(s.life, `SELECT session, prompt, trace, cancelled, rescues FROM runs WHERE id = $1`, runID).
		Scan(&session, &prompt, &trace, &cancelled, &rescues)
	if err != nil {
		return
	}
	n, err := s.session(s.life, Operator, "", session)
	if err != nil {
		return
	}
	life, finish, err := n.claim(runID, func() error { return nil })
	if err != nil {
		return
	}
	defer finish()

	switch {
	case cancelled != 0:
		err = context.Canceled
	case rescues > maxRescues:
		err = &Error{Unavailable, fmt.Sprintf("the run was given up, having been cut off %d times", maxRescues), "send a message to go on"}
	default:
		err = whileBusy(func() error { return n.drive(tracing.Under(life, trace), runID, string(prompt), nil) })
		if err == nil || database.IsDown(err) || errors.Is(err, agent.ErrBusy) {
			return
		}
	}
	n.abandon(life, runID, string(prompt), n.explain(err))
}

// abandon ends a run that could not be made. Its sender has had its answer, so the run's events say why.
func (n *Session) abandon(ctx context.Context, runID, prompt string, why error) {
	s := n.service
	if ctx.Err() != nil || errors.Is(why, context.Canceled) {
		why = nil
	} else if CodeOf(why) == "" {
		s.Log.Error("a run could not be made", "session", n.ID, "error", why)
		why = errors.New("the server could not make the run: its log says why")
	}
	header := agent.Header{SessionID: n.ID, Workspace: n.Workspace, WorkspaceKind: n.Kind}
	_ = loop.Abandon(context.WithoutCancel(ctx), herald{s.store, s}, header, runID, prompt, why)
}

// cancelAnywhere is Cancel for a run that any node may have.
func (n *Session) cancelAnywhere(ctx context.Context) (bool, error) {
	s := n.service
	rung, stop := s.bell.listen(n.ID)
	defer stop()
	var runID string
	switch err := s.db.QueryRow(ctx, `UPDATE runs SET cancelled = 1 WHERE session = $1 RETURNING id`, n.ID).Scan(&runID); {
	case errors.Is(err, sql.ErrNoRows):
		return false, nil
	case err != nil:
		return false, err
	}
	s.bell.ring(cancellations)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); { // time for another node to take it over
		if s.db.QueryRow(ctx, `SELECT id FROM runs WHERE id = $1`, runID).Scan(&runID) != nil {
			break
		}
		await(ctx, rung)
	}
	return true, nil
}

func scanText(row database.Row) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}
