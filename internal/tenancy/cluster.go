package tenancy

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/database"
	"github.com/basisd/basisd/internal/ident"
	"github.com/basisd/basisd/internal/loop"
	"github.com/basisd/basisd/internal/tracing"
)

const (
	patrolInterval = 2 * time.Second
	pickUpTime     = 10 * time.Second // that a job has to get hold of its conversation
	maxRescues     = 20               // after which a run is taken to be what kills its nodes
	cancellations  = "cancellations"  // a topic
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

// accept stores a message for any node to answer.
func (n *Session) accept(ctx context.Context, t *Tenant, text string) (runID string, err error) {
	s := n.service
	if refusal := s.noModel(n.caller); refusal != nil {
		return "", refusal
	}
	if _, err := n.budget(ctx); err != nil {
		return "", err
	}
	if strings.TrimSpace(text) == "" && (n.Status == agent.OK || n.Seq == 0) {
		return "", &Error{BadRequest, agent.ErrNoPrompt.Error(), `send another "text"`}
	}
	runID = ident.New()
	err = t.inTurn(ctx, func(tx *sql.Tx) error {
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
		err = tx.QueryRowContext(ctx, insert, runID, n.ID, t.ID, []byte(text), tracing.Parent(ctx), pickUpTime.Microseconds()).Scan(&runID)
		if errors.Is(err, sql.ErrNoRows) { // it is being deleted
			return notFound("session", n.ID)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	_ = s.queue.Add(context.WithoutCancel(ctx), runID) // else a patrol finds it
	return runID, nil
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
	life, _, finish, err := n.claim(func() error { return nil }, runID)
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
		if err = n.drive(tracing.Under(life, trace), runID, string(prompt)); err == nil || database.IsDown(err) || errors.Is(err, agent.ErrBusy) {
			return
		}
	}
	_, told := errors.AsType[*Error](err)
	if _, bad := errors.AsType[*agent.PromptError](err); life.Err() != nil || errors.Is(err, context.Canceled) {
		err = nil
	} else if !told && !bad && !errors.Is(err, agent.ErrNoPrompt) {
		s.Log.Error("a run could not be made", "session", n.ID, "error", err)
		err = errors.New("the server could not make the run: its log says why")
	}
	_ = loop.Abandon(context.WithoutCancel(life), herald{s.store, s}, agent.Header{SessionID: n.ID, Workspace: n.Workspace, WorkspaceKind: n.Kind}, runID, string(prompt), err)
}

// drive makes a run, or the rest of it. A run that has begun reports its own failure.
func (n *Session) drive(ctx context.Context, runID, prompt string) error {
	conversation, release, err := n.Converse(ctx)
	if err != nil {
		return err
	}
	defer release()
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		report, err := conversation.Perform(ctx, runID, prompt, nil)
		if report.Status != "" {
			n.service.metrics.runs.WithLabelValues(string(report.Status)).Inc()
			return nil
		}
		if !errors.Is(err, agent.ErrBusy) || wait > time.Second {
			return err
		}
		time.Sleep(wait) // the node that made the last run may still be letting go
	}
}

// patrol stops this node's runs that have been cancelled, and finds a job for each run that nobody holds.
// Every node does so, and the update gives a run to just one of them.
func (s *Service) patrol() {
	rung, stop := s.bell.listen(cancellations)
	defer stop()
	ticks := time.NewTicker(patrolInterval)
	defer ticks.Stop()
	// One that has only been waiting its turn has not been rescued.
	const orphans = `UPDATE runs SET due = ` + database.Now + ` + $1, rescues = rescues + (c.status = 'running')::int FROM conversations c
		WHERE c.id = session AND due < ` + database.Now + ` AND c.lease_until < ` + database.Now + ` RETURNING runs.id`
	for {
		select {
		case <-s.life.Done():
			return
		case <-rung:
		case <-ticks.C:
			for _, run := range s.ids(orphans, pickUpTime.Microseconds()) {
				s.Log.Warn("no node has hold of a run, so it is queued again", "run", run)
				_ = s.queue.Add(s.life, run)
			}
		}
		cancelled := s.ids(`SELECT id FROM runs WHERE cancelled = 1`)
		s.mu.Lock()
		for _, r := range s.runs {
			if slices.Contains(cancelled, r.id) {
				r.cancel()
			}
		}
		s.mu.Unlock()
	}
}

// ids runs one of the patrol's queries. If that fails, the next round asks again.
func (s *Service) ids(query string, args ...any) []string {
	ids, _ := database.Collect(s.life, s.db, scanText, query, args...)
	return ids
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
