package tenancy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/tracing"
)

const (
	visitorTokens    = 200_000    // for one of a visitor's sessions
	playgroundTokens = 10_000_000 // for them all, until the operator gives more
)

func (s *Service) noModel(c Caller) *Error {
	if s.Provider != nil {
		return nil
	}
	refusal := &Error{NoModel, "this server has no model, so it makes no runs; its tools work without one", "ask its operator to give it one"}
	if s.NoModel != nil && (c.Admin || c.local) { // the reason may name the operator's files and endpoints
		refusal.Hint = s.NoModel.Error()
	}
	return refusal
}

// Converse opens the session's conversation for a caller that will drive it, until release.
func (n *Session) Converse(ctx context.Context) (_ *loop.Session, release func(), err error) {
	if refusal := n.service.noModel(n.caller); refusal != nil {
		return nil, nil, refusal
	}
	d, err := n.use(ctx)
	if err != nil {
		return nil, nil, err
	}
	conversation, err := d.resume(ctx)
	if err != nil {
		d.Leave()
		return nil, nil, n.explain(err)
	}
	return conversation, d.Leave, nil
}

// Send starts a run, and returns its id once the message is stored. The run outlives ctx.
func (n *Session) Send(ctx context.Context, text string) (runID string, err error) {
	s, runID := n.service, ident.New()
	t, err := s.tenant(ctx, n.caller, n.Tenant)
	switch refusal := s.noModel(n.caller); {
	case err != nil:
		return "", err
	case refusal != nil:
		return "", refusal
	case n.visitor != "" && n.Usage.Total() >= visitorTokens:
		return "", &Error{OverLimit, fmt.Sprintf("the session has used its %d tokens", visitorTokens), "start another"}
	case s.shared():
		return runID, n.enqueue(ctx, t, runID, text)
	}
	return runID, n.startHere(ctx, t, runID, text)
}

// startHere makes a run in this process, and waits until it has begun.
func (n *Session) startHere(ctx context.Context, t *Tenant, runID, prompt string) error {
	life, finish, err := n.claim(runID, func() error { return t.refuseRun(false, n.service.runsOf(t.ID)) })
	if err != nil {
		return err
	}
	begun := make(chan error, 2) // the first word counts
	go func() {
		err := n.drive(tracing.Under(life, tracing.Parent(ctx)), runID, prompt, func(e agent.Event) {
			if e.Type == agent.RunStarted {
				begun <- nil
			}
		})
		finish()
		begun <- err
	}()
	if err = <-begun; errors.Is(err, context.Canceled) {
		return &Error{Conflict, "the run was cancelled before it began", "send the message again"}
	}
	return n.explain(err)
}

// drive makes a run, or the rest of it. An error means that it did not begin: one that has begun reports its own failure.
func (n *Session) drive(ctx context.Context, runID, prompt string, listen func(agent.Event)) error {
	conversation, release, err := n.Converse(ctx)
	if err != nil {
		return err
	}
	defer release()
	order := loop.Order{RunID: runID, Prompt: prompt}
	if n.visitor != "" {
		order.Allowance = visitorTokens
	}
	report, err := conversation.Perform(ctx, order, listen)
	if report.Status == "" {
		return err
	}
	n.service.metrics.runs.WithLabelValues(string(report.Status)).Inc()
	return nil
}

// whileBusy tries for two seconds, since the conversation's last driver may still be letting go.
func whileBusy(try func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		if err := try(); !errors.Is(err, agent.ErrBusy) || wait > 2*time.Second {
			return err
		}
		time.Sleep(wait)
	}
}

// refuseRun says why a tenant with so many runs going may not have another. The caller holds the lock.
func (t *Tenant) refuseRun(sessionBusy bool, going int) error {
	switch {
	case t.service.draining:
		return errDraining
	case sessionBusy:
		return errBusy
	case going >= t.MaxRuns:
		return &Error{OverLimit, fmt.Sprintf("the tenant has its limit of %d runs going", t.MaxRuns), "wait for one to end"}
	case t.exhausted():
		return &Error{OverLimit, fmt.Sprintf("the tenant has spent its budget of %d tokens", t.TokenBudget), "ask the operator to raise it"}
	}
	return nil
}

// Cancel stops the session's run, and waits for it to end. It reports whether there was one.
func (n *Session) Cancel(ctx context.Context) (bool, error) {
	if n.service.shared() {
		return n.cancelAnywhere(ctx)
	}
	n.service.mu.Lock()
	r := n.service.runs[n.ID]
	going := r != nil && !r.over
	n.service.mu.Unlock()
	if r != nil {
		r.stop(ctx)
	}
	return going, nil
}
