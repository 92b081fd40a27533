package tenancy

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const (
	announceTime = 5 * time.Second  // the most that may pass between a run's event and its question
	questionLife = 15 * time.Second // after its asker's last sign of life
)

// Approval is a call that waits for a person.
type Approval struct {
	ID      string          `json:"id"` // the call's
	Session string          `json:"session_id"`
	Tool    string          `json:"tool"`
	Input   json.RawMessage `json:"input"` // exactly as it would run
	Action  hooks.Action    `json:"action"`
	Hook    string          `json:"hook"`
	Reason  string          `json:"reason"`
	Asked   time.Time       `json:"asked"`
}

// announce makes a question answerable before the event that tells of it can be read.
func (s *Service) announce(ctx context.Context, session, id string) error {
	const insert = `INSERT INTO approvals (id, session, tenant, visitor, body, expires) SELECT $1, id, tenant, visitor, '', $3 FROM sessions WHERE id = $2`
	_, err := s.db.Exec(ctx, insert, id, session, time.Now().Add(announceTime).UnixMicro())
	return err
}

// withdraw removes a question, and those that dead processes have left.
func (s *Service) withdraw(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceTime)
	defer cancel()
	_, _ = s.db.Exec(ctx, `DELETE FROM approvals WHERE id = $1 OR expires < $2`, id, time.Now().Add(-time.Hour).UnixMicro()) // else it expires
}

func (n *Session) approver() host.Approver {
	s := n.service
	if s.Approver != nil {
		return s.Approver
	}
	return func(ctx context.Context, a host.Approval) (bool, error) {
		rung, stop := s.bell.listen(a.CallID)
		defer stop()
		defer s.withdraw(ctx, a.CallID)
		expires := func() int64 { return time.Now().Add(questionLife).UnixMicro() }
		body := rawjson.Must(Approval{a.CallID, n.ID, a.Tool, a.Input, a.Action, a.AskedBy, a.Reason, time.Now().UTC()})
		const ask = `INSERT INTO approvals (id, session, tenant, visitor, body, expires) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET body = $5, expires = $6`
		if _, err := s.db.Exec(ctx, ask, a.CallID, n.ID, n.Tenant, n.visitor, string(body), expires()); err != nil {
			s.Log.Error("a question could not be stored", "session", n.ID, "error", err)
			return false, errors.New("the question could not be stored")
		}
		for ; ctx.Err() == nil; await(ctx, rung) {
			var allowed sql.NullInt64
			switch err := s.db.QueryRow(ctx, `SELECT allowed FROM approvals WHERE id = $1`, a.CallID).Scan(&allowed); {
			case errors.Is(err, sql.ErrNoRows): // as by the node that took the run over
				return false, errors.New("the question was withdrawn")
			case allowed.Valid:
				return allowed.Int64 == 1, nil
			}
			_, _ = s.db.Exec(ctx, `UPDATE approvals SET expires = $2 WHERE id = $1`, a.CallID, expires()) // or else next time
		}
		return false, context.Cause(ctx)
	}
}

// waiting is the condition on the questions of tenant $1 that visitor $2 (or anyone) may answer, in session $3 (or any), at the time $4.
const waiting = ` WHERE tenant = $1 AND $2 IN ('', visitor) AND $3 IN ('', session) AND expires > $4 AND allowed IS NULL`

func (s *Service) approvals(ctx context.Context, c Caller, tenant, session string) ([]Approval, error) {
	bodies, err := database.Collect(ctx, s.db, scanText, `SELECT body FROM approvals`+waiting, tenant, c.visitor, session, time.Now().UnixMicro())
	if slices.Contains(bodies, "") { // announced, and about to be asked
		time.Sleep(5 * time.Millisecond)
		return s.approvals(ctx, c, tenant, session)
	}
	list := make([]Approval, len(bodies))
	for i, body := range bodies {
		err = cmp.Or(err, json.Unmarshal([]byte(body), &list[i]))
	}
	slices.SortFunc(list, func(a, b Approval) int { return a.Asked.Compare(b.Asked) })
	return list, err
}

// Approvals lists what waits in the session, the oldest first.
func (n *Session) Approvals(ctx context.Context) ([]Approval, error) {
	return n.service.approvals(ctx, n.caller, n.Tenant, n.ID)
}

// Approvals lists what waits in all the caller's sessions, the oldest first.
func (t *Tenant) Approvals(ctx context.Context) ([]Approval, error) {
	return t.service.approvals(ctx, t.caller, t.ID, "")
}

// Answer allows or denies one of the calls that [Tenant.Approvals] lists.
func (t *Tenant) Answer(ctx context.Context, id string, allow bool) error {
	return t.service.answer(ctx, t.caller, t.ID, "", id, allow)
}

// Answer allows or denies one call.
func (n *Session) Answer(ctx context.Context, id string, allow bool) error {
	return n.service.answer(ctx, n.caller, n.Tenant, n.ID, id, allow)
}

// ErrNotWaiting is a call that has no question open, or is someone else's.
var ErrNotWaiting = &Error{NotFound, "no call with that id is waiting", "it has been answered, or its time ran out"}

// answer takes only the first answer to a question.
func (s *Service) answer(ctx context.Context, c Caller, tenant, session, id string, allow bool) error {
	if !ident.Valid(id) {
		return ErrNotWaiting
	}
	answered, err := s.db.Exec(ctx, `UPDATE approvals SET allowed = $5`+waiting+` AND id = $6`,
		tenant, c.visitor, session, time.Now().UnixMicro(), map[bool]int{true: 1}[allow], id)
	if s.bell.ring(id); err == nil && answered == 0 {
		return ErrNotWaiting
	}
	return err
}
