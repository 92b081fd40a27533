package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/ident"
	"github.com/basisd/basisd/internal/loop"
	"github.com/basisd/basisd/internal/tracing"
)

const (
	visitorTokens    = 200_000    // for one of a visitor's sessions
	playgroundTokens = 10_000_000 // for them all, until the operator gives more
)

var errBusy = &Error{Conflict, "the session has a run going", "wait for it to end, or cancel it"}

// job is work on a session that this process is doing.
type job struct {
	cancel context.CancelFunc
	ended  chan struct{}
}

// stop cancels the job, and waits for it to end.
func (j *job) stop(ctx context.Context) {
	j.cancel()
	select {
	case <-j.ended:
	case <-ctx.Done():
	}
}

// run is a job that answers a message.
type run struct {
	job
	tenant, id string
	over       bool // its last event may have been seen, and it is letting go; guarded by the service's lock
}

// runsOf counts a tenant's runs. The caller holds the lock.
func (s *Service) runsOf(tenant string) (n int) {
	for _, r := range s.runs {
		if r.tenant == tenant && !r.over {
			n++
		}
	}
	return n
}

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

// budget is the next run's.
func (n *Session) budget(ctx context.Context) (agent.Budget, error) {
	budget := n.service.Budget
	if n.visitor == "" {
		return budget, nil
	}
	c, err := n.service.store.Get(ctx, n.ID) // a run may have ended since n was read
	if budget.Tokens = min(visitorTokens-c.Usage.Total(), cmp.Or(budget.Tokens, visitorTokens)); budget.Tokens <= 0 {
		err = &Error{OverLimit, fmt.Sprintf("the session has used its %d tokens", visitorTokens), "start another"}
	}
	return budget, n.explain(err)
}

// Converse opens the session's conversation for a caller that will drive it, until release.
func (n *Session) Converse(ctx context.Context) (_ *loop.Session, release func(), err error) {
	if refusal := n.service.noModel(n.caller); refusal != nil {
		return nil, nil, refusal
	}
	budget, err := n.budget(ctx)
	if err != nil {
		return nil, nil, err
	}
	b, err := n.use(ctx)
	if err != nil {
		return nil, nil, err
	}
	conversation, err := b.Resume(ctx, n.ID, host.RunOptions{Budget: budget})
	if err != nil {
		b.leave()
		return nil, nil, n.explain(err)
	}
	return conversation.(*loop.Session), b.leave, nil
}

// Send starts a run, and returns its id once the message is stored. The run outlives ctx.
func (n *Session) Send(ctx context.Context, text string) (runID string, err error) {
	s := n.service
	t, err := s.tenant(ctx, n.caller, n.Tenant)
	if err != nil {
		return "", err
	}
	if s.shared() {
		return n.accept(ctx, t, text)
	}
	life, r, finish, err := n.claim(func() error { return t.refuseRun(false, s.runsOf(t.ID)) }, ident.New())
	if err != nil {
		return "", err
	}
	conversation, release, err := n.Converse(ctx)
	if err != nil {
		finish()
		return "", err
	}
	started := make(chan struct{})
	var refusal error
	go func() {
		defer finish()
		defer release()
		report, err := conversation.Perform(tracing.Under(life, tracing.Parent(ctx)), r.id, text, func(e agent.Event) {
			if e.Type == agent.RunStarted {
				runID = e.RunID
				close(started)
			}
		})
		if report.Status == "" {
			refusal = err
		} else {
			s.metrics.runs.WithLabelValues(string(report.Status)).Inc()
		}
	}()
	select {
	case <-started:
	case <-r.ended:
	}
	if runID != "" {
		return runID, nil
	}
	if _, bad := errors.AsType[*agent.PromptError](refusal); bad || errors.Is(refusal, agent.ErrNoPrompt) {
		return "", &Error{BadRequest, refusal.Error(), `send another "text"`}
	}
	if errors.Is(refusal, context.Canceled) {
		return "", &Error{Conflict, "the run was cancelled before it began", "send the message again"}
	}
	return "", n.explain(refusal)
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

// claim takes the session's one place for a run in this process, unless refuse, which is called under the lock, objects.
func (n *Session) claim(refuse func() error, id string) (_ context.Context, _ *run, finish func(), err error) {
	s := n.service
	s.mu.Lock()
	defer s.mu.Unlock()
	// Whoever has seen a run's last event may send at once, while that run is still letting go.
	for last := s.runs[n.ID]; last != nil && last.over; last = s.runs[n.ID] {
		s.mu.Unlock()
		<-last.ended
		s.mu.Lock()
	}
	switch {
	case s.draining:
		return nil, nil, nil, errDraining
	case s.runs[n.ID] != nil:
		return nil, nil, nil, errBusy
	}
	if err := refuse(); err != nil {
		return nil, nil, nil, err
	}
	life, cancel := context.WithCancel(s.life)
	r := &run{job: job{cancel, make(chan struct{})}, tenant: n.Tenant, id: id}
	s.runs[n.ID] = r
	s.running.Add(1)
	s.metrics.running.Inc()
	return life, r, func() {
		s.mu.Lock()
		delete(s.runs, n.ID)
		s.mu.Unlock()
		cancel()
		s.metrics.running.Dec()
		close(r.ended)
		s.running.Done()
	}, nil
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
