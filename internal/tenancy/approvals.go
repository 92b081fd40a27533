package tenancy

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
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

type question struct {
	Approval
	session *Session
	answer  chan bool
}

func (n *Session) approver() host.Approver {
	s := n.service
	if s.Approver != nil {
		return s.Approver
	}
	return func(ctx context.Context, a host.Approval) (bool, error) {
		q := &question{Approval{a.CallID, n.ID, a.Tool, a.Input, a.Action, a.AskedBy, a.Reason, time.Now().UTC()}, n, make(chan bool, 1)}
		s.mu.Lock()
		s.questions[q.ID] = q
		if here := s.coming[q.ID]; here != nil {
			close(here)
			delete(s.coming, q.ID)
		}
		s.mu.Unlock()
		select {
		case yes := <-q.answer:
			return yes, nil
		case <-ctx.Done():
			s.take(n.ID, q.ID)
			return false, context.Cause(ctx)
		}
	}
}

// take returns a question to the first who asks for it, so that it has one answer.
func (s *Service) take(session, id string) *question {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.questions[id]; q != nil && q.Session == session {
		delete(s.questions, id)
		return q
	}
	return nil
}

// catchUp waits for the questions that an event has told of, which come a moment after it.
func (s *Service) catchUp(ctx context.Context) {
	s.mu.Lock()
	coming := slices.Collect(maps.Values(s.coming))
	s.mu.Unlock()
	for _, here := range coming {
		select {
		case <-here:
		case <-ctx.Done():
		}
	}
}

func (s *Service) waiting(ctx context.Context, wanted func(*Session) bool) []Approval {
	s.catchUp(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []Approval{}
	for _, q := range s.questions {
		if wanted(q.session) {
			list = append(list, q.Approval)
		}
	}
	slices.SortFunc(list, func(a, b Approval) int { return a.Asked.Compare(b.Asked) })
	return list
}

// Approvals lists what waits in the session, the oldest first.
func (n *Session) Approvals(ctx context.Context) ([]Approval, error) {
	return n.service.waiting(ctx, func(asker *Session) bool { return asker.ID == n.ID }), nil
}

// Approvals lists what waits in all the caller's sessions, the oldest first.
func (t *Tenant) Approvals(ctx context.Context) ([]Approval, error) {
	return t.service.waiting(ctx, func(asker *Session) bool { return asker.Tenant == t.ID && t.caller.reaches(asker) }), nil
}

var errNotWaiting = &Error{NotFound, "no call with that id is waiting", "it has been answered, or its time ran out"}

// Answer allows or denies one of the calls that [Tenant.Approvals] lists.
func (t *Tenant) Answer(ctx context.Context, id string, allow bool) error {
	waiting, err := t.Approvals(ctx)
	if i := slices.IndexFunc(waiting, func(a Approval) bool { return a.ID == id }); i >= 0 {
		return t.service.answer(waiting[i].Session, id, allow)
	}
	return cmp.Or[error](err, errNotWaiting)
}

// Answer allows or denies one call.
func (n *Session) Answer(ctx context.Context, id string, allow bool) error {
	n.service.catchUp(ctx)
	return n.service.answer(n.ID, id, allow)
}

func (s *Service) answer(session, id string, allow bool) error {
	q := s.take(session, id)
	if q == nil {
		return errNotWaiting
	}
	q.answer <- allow
	return nil
}
