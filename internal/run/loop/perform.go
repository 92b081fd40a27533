package loop

import (
	"context"
	"sync"

	"github.com/basisd/basisd/agent"
)

// Order is a run to be made.
type Order struct {
	RunID, Prompt string
	Allowance     int // the tokens that the whole conversation may use; zero for any number

	// Post stores a question before the run's events tell of it, and returns the wait for its answer. If nil, the approver is asked.
	Post func(context.Context, Question) (wait func() (bool, error))
	// OnEnding is called before the last event is stored, since whoever reads that may send again at once. It may be nil.
	OnEnding func()
	// WhyCancelled gives the error of a cancelled run's last event, for when its user did not ask for that. It may be nil.
	WhyCancelled func() string
}

// Perform is Send for a run whose id was chosen beforehand, and that may be asked for again, as a queue does.
// If its driver died it goes on from the last stored step, as the same run
// and with what is left of its budget. If it has finished, the Report is empty.
func (s *Session) Perform(ctx context.Context, o Order, listen func(agent.Event)) (agent.Report, error) {
	prompt, badPrompt := s.expand(o.Prompt)
	if !s.sending.TryLock() {
		return agent.Report{}, agent.ErrBusy
	}
	defer s.sending.Unlock()
	switch {
	case badPrompt != nil:
		return agent.Report{}, &agent.PromptError{Err: badPrompt}
	case prompt == "" && !s.stored && s.state.seq == 0:
		return agent.Report{}, agent.ErrNoPrompt
	}
	ctx, release, err := s.setup.Tools.Hold(ctx)
	if err != nil {
		return agent.Report{}, err
	}
	defer release()
	driver, err := s.drive(ctx)
	if err != nil {
		return agent.Report{}, err
	}
	defer driver.Release()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	w := s.newWorker(&journal{ctx: context.WithoutCancel(ctx), abort: abort, order: o, driver: driver, state: s.state, listen: listen})
	switch notices := s.state.inFlight(); {
	case s.state.openRun == o.RunID:
		w.account.tally = s.state.tally
		if s.state.histories[""].previous == agent.AssistantDelta {
			notices = append(notices, agent.Event{Type: agent.Retry, Attempt: 1, Error: "the reply was cut off with its driver"})
		}
		err = w.journal.record(append(s.state.looseEnds(), notices...)...)
	case s.state.runs[o.RunID]:
		return agent.Report{}, nil
	default:
		err = s.begin(ctx, w, prompt, notices)
	}
	if err != nil {
		return agent.Report{}, err
	}
	return w.run(ctx)
}

func (s *Session) newWorker(j *journal) *worker {
	conversation := &account{Budget: agent.Budget{Tokens: j.order.Allowance}, mu: &sync.Mutex{}, tally: tally{usage: s.state.usage}}
	w := &worker{
		Setup: &s.setup, session: s.id, offers: func(string) bool { return true },
		account: newAccount(s.setup.Budget, conversation), journal: j,
	}
	if s.setup.Bundle != nil {
		w.become(*s.setup.Bundle)
	}
	w.system = paragraphs(w.bundle.Prompt, w.System(w.offers))
	return w
}

// begin stores the start of a run, after the end of any that was left open.
func (s *Session) begin(ctx context.Context, w *worker, prompt string, notices []agent.Event) error {
	if err := s.state.settle(ctx, w.journal.driver); err != nil {
		return err
	}
	if prompt == "" && !s.state.histories[""].awaitsAnswer() {
		return agent.ErrNoPrompt
	}
	header := s.setup.Header
	header.Schema, header.SessionID, header.Model, header.Provider = agent.EventSchema, s.id, s.setup.Model.ID, s.setup.Provider.Name()
	header.Tools = []string{}
	for _, spec := range w.list(ctx) {
		header.Tools = append(header.Tools, spec.Name)
	}
	start := agent.Event{Type: agent.RunStarted, Header: &header, Bundle: w.bundle.Name, Text: prompt}
	return w.record(append([]agent.Event{start}, notices...)...)
}

// run works until the run ends, and stores its end.
func (w *worker) run(ctx context.Context) (report agent.Report, err error) {
	if h := w.journal.history(""); h.awaitsAnswer() {
		report, err = w.work(ctx)
	} else { // the last driver died just after the answer
		report = agent.Report{Status: agent.OK, Text: h.messages[h.lastReply()].Text, Usage: w.account.spent()}
	}
	end := ending(agent.RunFinished, report, err)
	end.Text = report.Text
	if why := w.journal.order.WhyCancelled; why != nil && report.Status == agent.Cancelled {
		end.Error = why()
	}
	if ending := w.journal.order.OnEnding; ending != nil {
		ending()
	}
	if err := w.record(end); err != nil {
		report.Status = agent.Failed
		return report, unfinished{err}
	}
	return report, err
}

func ending(kind agent.EventType, r agent.Report, err error) agent.Event {
	e := agent.Event{Type: kind, Status: r.Status, StoppedBy: r.StoppedBy, Usage: &r.Usage}
	if r.Status == agent.Failed {
		e.Error = err.Error()
	}
	return e
}
