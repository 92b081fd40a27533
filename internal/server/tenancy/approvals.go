package tenancy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/questions"
	"github.com/basisd/basisd/internal/text/ident"
)

// Approval is a call that waits for a person.
type Approval = records.Approval

// ErrNotWaiting is a call that has no question open, or is someone else's.
var ErrNotWaiting = &Error{NotFound, "no call with that id is waiting", "it has been answered, or its time ran out"}

// approver answers for the calls that are no run's. A run posts its questions itself, before it tells of them.
func (n *Session) approver() host.Approver {
	if n.service.Approver != nil {
		return n.service.Approver
	}
	return func(ctx context.Context, a host.Approval) (bool, error) { return n.post(ctx, loop.Question(a))() }
}

// post stores a question, and returns the wait for its answer.
func (n *Session) post(ctx context.Context, q loop.Question) (wait func() (bool, error)) {
	s, id := n.service, q.CallID
	err := s.records.Ask(ctx, records.Scope{Tenant: n.Tenant, Visitor: n.Visitor, Session: n.ID}, Approval{
		ID: id, Session: n.ID, Tool: q.Tool, Input: q.Input, Action: q.Action, Hook: q.AskedBy, Reason: q.Reason, Asked: time.Now().UTC(),
	})
	return func() (bool, error) {
		if err != nil {
			s.Log.Error("a question could not be stored", "session", n.ID, "error", err)
			return false, errors.New("the question could not be stored")
		}
		answers, stop := s.news.Listen(id)
		defer stop()
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			_ = s.records.Withdraw(ctx, id) // else it expires
		}()
		for ; ctx.Err() == nil; answers.Wait(ctx) {
			if answer, err := s.records.Poll(ctx, id); errors.Is(err, records.ErrNotFound) { // as by the node that took the run over
				return false, errors.New("the question was withdrawn")
			} else if err == nil && answer != nil {
				host.AnsweredBy(ctx, answer.User)
				return answer.Allow, nil
			}
		}
		return false, context.Cause(ctx)
	}
}

func (n *Session) scope() records.Scope {
	return records.Scope{Tenant: n.Tenant, Visitor: n.caller.visitor, Session: n.ID}
}

func (t *Tenant) scope() records.Scope { return records.Scope{Tenant: t.ID, Visitor: t.caller.visitor} }

// Approvals lists what waits in the session, the oldest first.
func (n *Session) Approvals(ctx context.Context) ([]Approval, error) {
	return n.service.waiting(ctx, n.scope())
}

// Approvals lists what waits in all the caller's sessions, the oldest first.
func (t *Tenant) Approvals(ctx context.Context) ([]Approval, error) {
	list, err := t.service.waiting(ctx, t.scope())
	list = append(list, t.home().coded()...)
	slices.SortStableFunc(list, func(a, b Approval) int { return a.Asked.Compare(b.Asked) })
	return list, err
}

func (s *Service) waiting(ctx context.Context, in records.Scope) (list []Approval, err error) {
	err = s.inTurn(ctx, costly{in.Tenant, "approvals"}, func() (err error) {
		list, err = s.records.Waiting(ctx, in)
		return err
	})
	return list, err
}

// Answer allows or denies one of the calls that [Tenant.Approvals] lists.
func (t *Tenant) Answer(ctx context.Context, id string, allow bool) error {
	if slices.ContainsFunc(t.home().coded(), func(a Approval) bool { return a.ID == id }) {
		if err := t.home().Waiting.Answer(id, allow, t.caller.name()); !errors.Is(err, questions.ErrNoQuestion) {
			return err
		}
	}
	return t.service.answer(ctx, t.scope(), id, records.Answer{Allow: allow, User: t.caller.name()})
}

// Answer allows or denies one call.
func (n *Session) Answer(ctx context.Context, id string, allow bool) error {
	return n.service.answer(ctx, n.scope(), id, records.Answer{Allow: allow, User: n.caller.name()})
}

// name is all that is known of who answers. A key stands for its whole tenant.
func (c Caller) name() string {
	switch {
	case c.local:
		return audit.User()
	case c.Admin:
		return "admin"
	case c.IsVisitor():
		return "visitor"
	}
	return "tenant:" + c.Tenant
}

func (s *Service) answer(ctx context.Context, in records.Scope, id string, a records.Answer) error {
	if !ident.Valid(id) {
		return ErrNotWaiting
	}
	defer s.news.Notify(id)
	return ifMissing(s.records.Answer(ctx, in, id, a), ErrNotWaiting)
}
