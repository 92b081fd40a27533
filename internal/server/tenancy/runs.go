package tenancy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/server/records"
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
	const message = "this server has no model, so it makes no runs; its tools work without one"
	refusal := &Error{NoModel, message, "ask its operator to give it one"}
	if s.NoModel != nil && (c.Admin || c.local) { // the reason may name the operator's files and endpoints
		refusal.Hint = s.NoModel.Error()
	}
	return refusal
}

// Converse opens the session's conversation for a caller that will drive it, until release.
func (n *Session) Converse(ctx context.Context) (_ *loop.Session, release func(), err error) {
	_, conversation, release, err := n.converse(ctx)
	return conversation, release, err
}

func (n *Session) converse(ctx context.Context) (_ *OpenSession, _ *loop.Session, release func(), err error) {
	if refusal := n.service.noModel(n.caller); refusal != nil {
		return nil, nil, nil, refusal
	}
	o, release, err := n.use(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	conversation, err := o.resume(ctx, host.RunOptions{Budget: n.service.Budget})
	if err != nil {
		release()
		return nil, nil, nil, n.explain(err)
	}
	return o, conversation, release, nil
}

// Send starts a run, and returns its id once the message is stored. The run outlives ctx.
func (n *Session) Send(ctx context.Context, text string) (runID string, err error) {
	s := n.service
	t, err := s.tenant(ctx, n.caller, n.Tenant)
	switch refusal := s.noModel(n.caller); {
	case err != nil:
		return "", err
	case refusal != nil:
		return "", refusal
	case t.outOfTokens(n) != nil:
		return "", t.outOfTokens(n)
	case strings.TrimSpace(text) == "" && (n.Status == agent.OK || n.Status == statusNew): // before a queue takes it
		return "", n.explain(agent.ErrNoPrompt)
	}
	run := records.Run{ID: ident.New(), Session: n.ID, Tenant: n.Tenant, Prompt: text, Trace: tracing.Parent(ctx)}
	if err = s.runner.Submit(ctx, run, t.allowRun); errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return "", &Error{Conflict, "the run was cancelled before it began", "send the message again"}
	}
	return run.ID, n.explain(err)
}

// allowRun says why a tenant with so many runs going may not have another.
func (t *Tenant) allowRun(going int) error {
	if going >= t.MaxRuns {
		return &Error{OverLimit, fmt.Sprintf("the tenant has its limit of %d runs going", t.MaxRuns), "wait for one to end"}
	}
	return nil
}

// Cancel stops the session's run, and waits for it to end. It reports whether there was one.
func (n *Session) Cancel(ctx context.Context) (bool, error) {
	return n.service.runner.Cancel(ctx, n.ID)
}

// performer makes runs for the runner.
type performer struct{ *Service }

func (p performer) Perform(ctx context.Context, r records.Run, started, ending func()) error {
	n, err := p.session(ctx, Operator, "", r.Session)
	if err != nil {
		return err
	}
	o, conversation, release, err := n.converse(ctx)
	if err != nil {
		return err
	}
	defer release()
	order := loop.Order{RunID: r.ID, Prompt: r.Prompt, OnEnding: ending, WhyCancelled: o.whyStopped}
	if n.Visitor != "" {
		order.Allowance = visitorTokens
	}
	if p.Approver == nil {
		order.Post = n.post
	}
	report, err := conversation.Perform(tracing.Under(ctx, r.Trace), order, func(e agent.Event) {
		if e.Type == agent.RunStarted {
			started()
		}
	})
	if report.Status == "" {
		return err
	}
	p.metrics.runs.WithLabelValues(string(report.Status)).Inc()
	if errors.Is(err, loop.ErrUnfinished) && p.DatabaseURL == "" { // in a cluster, a patrol has it go on
		p.Log.Error("a run was stopped, because its events could not be stored", "session", n.ID, "error", err)
		p.finishLater(n, r)
	}
	return nil
}

func (p performer) Abandon(ctx context.Context, r records.Run, why error) {
	n, err := p.session(context.WithoutCancel(ctx), Operator, "", r.Session)
	if err != nil {
		return
	}
	if why = n.explain(why); ctx.Err() != nil || errors.Is(why, context.Canceled) {
		why = nil
	} else if CodeOf(why) == "" {
		p.Log.Error("a run could not be made", "session", n.ID, "error", why)
		why = errors.New("the server could not make the run: its log says why")
	}
	_ = p.abandon(context.WithoutCancel(ctx), n, r, why)
}

func (p performer) abandon(ctx context.Context, n *Session, r records.Run, why error) error {
	return loop.Abandon(ctx, p.store, agent.Header{SessionID: n.ID, Workspace: n.Workspace, WorkspaceKind: n.Kind}, r.ID, r.Prompt, why)
}

// finishLater stores a run's end as soon as the store takes it, since its followers wait for that. A restart would do so too.
func (p performer) finishLater(n *Session, r records.Run) {
	why := errors.New("the run was stopped, because the server could not store its events: send a message to go on")
	go stamp.Retry(p.life, func() bool {
		err := p.abandon(p.life, n, r, why)
		return err == nil || errors.Is(err, agent.ErrNotFound) // not if it is busy: that run may fail to store anything too
	})
}
