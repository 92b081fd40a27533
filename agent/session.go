package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/ident"
	"github.com/basisd/basisd/tool"
)

var (
	// ErrNoPrompt is an empty prompt, in a conversation that has nothing left to answer.
	ErrNoPrompt = errors.New("the prompt is empty, and nothing is waiting for an answer")

	// ErrNoStore is a Resume where nothing is kept.
	ErrNoStore = errors.New("there is nothing to resume from: give the runtime a store")
)

// PromptError is a prompt that cannot be sent: it is too long, or misnames a template.
type PromptError struct{ Err error }

func (e *PromptError) Error() string { return e.Err.Error() }
func (e *PromptError) Unwrap() error { return e.Err }

// ElsewhereError is a conversation that belongs to another workspace.
type ElsewhereError struct{ ID, Workspace string }

func (e *ElsewhereError) Error() string {
	return fmt.Sprintf("conversation %s belongs to the workspace %s: resume it there", e.ID, e.Workspace)
}

// Session is a conversation in a workspace. It holds nothing between runs, and needs no closing.
type Session struct {
	id    string
	setup Setup

	sending sync.Mutex
	stored  bool
	state   *state
}

// New returns an empty conversation. It does no I/O: the first Send stores it.
func New(setup Setup) *Session { return &Session{id: ident.New(), setup: setup, state: newState()} }

// Resume returns a stored conversation. It keeps its bundle, unless the setup has another.
func Resume(ctx context.Context, setup Setup, id string) (*Session, error) {
	if setup.Store == nil {
		return nil, ErrNoStore
	}
	c, err := setup.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if c.Workspace != setup.Root {
		return nil, &ElsewhereError{id, c.Workspace}
	}
	s := &Session{id: id, setup: setup, stored: true, state: newState()}
	if err := s.state.catchUp(ctx, setup.Store, id); err != nil {
		return nil, err
	}
	if name := s.state.bundle; name != "" && setup.Bundle == nil {
		b, err := setup.findBundle(name)
		if err != nil {
			return nil, fmt.Errorf("conversation %s cannot go on as it began: %w", id, err)
		}
		s.setup.Bundle = &b
	}
	return s, nil
}

// ID names the conversation, for Resume.
func (s *Session) ID() string { return s.id }

// Report is how a run ended.
type Report struct {
	Status    Status
	StoppedBy Bound
	Text      string      // the last thing that the model said
	Usage     model.Usage // its subagents' too
}

// Send makes one run: it gives the model a prompt, and goes on until the model has answered.
// An empty prompt takes up a run that did not get that far.
//
// listen, which may be nil, hears every event in order, one at a time, and the run waits for it.
// A bound is no error. With an error, the Report has a Status unless the run never started.
func (s *Session) Send(ctx context.Context, prompt string, listen func(Event)) (Report, error) {
	return s.Perform(ctx, ident.New(), prompt, listen)
}

func (s *Session) expand(prompt string) (_ string, err error) {
	if s.setup.Expand != nil && len(prompt) <= tool.MaxInput {
		prompt, err = s.setup.Expand(prompt)
	}
	switch {
	case len(prompt) > tool.MaxInput:
		return "", fmt.Errorf("the prompt is over the limit of %d MiB", tool.MaxInput>>20)
	case strings.TrimSpace(prompt) == "":
		return "", err
	}
	return prompt, err
}

// drive takes the conversation, and reads what others have added to it.
func (s *Session) drive(ctx context.Context) (Driver, error) {
	store := s.setup.Store
	if store == nil {
		return nowhere{}, nil
	}
	if !s.stored {
		if err := store.Create(ctx, Conversation{ID: s.id, Workspace: s.setup.Root}); err != nil {
			return nil, err
		}
		s.stored = true
	}
	driver, err := store.Drive(ctx, s.id)
	if err != nil {
		return nil, err
	}
	if err := s.state.catchUp(ctx, store, s.id); err != nil {
		driver.Release()
		return nil, err
	}
	return driver, nil
}

// nowhere drives a conversation that has no store.
type nowhere struct{}

func (nowhere) Append(context.Context, ...Event) error { return nil }
func (nowhere) Release()                               {}

func (s *Session) newWorker(j *journal) *worker {
	w := &worker{Setup: &s.setup, session: s.id, offers: func(string) bool { return true }, account: newAccount(s.setup.Budget, nil), journal: j}
	if s.setup.Bundle != nil {
		w.become(*s.setup.Bundle)
	}
	w.system = paragraphs(w.bundle.Prompt, w.System)
	return w
}

// begin stores the start of a run, after the end of any that was left open.
func (s *Session) begin(ctx context.Context, w *worker, prompt string, notices []Event) error {
	if err := s.state.settle(ctx, w.journal.driver); err != nil {
		return err
	}
	if prompt == "" && !s.state.histories[""].awaitsAnswer() {
		return ErrNoPrompt
	}
	header := s.setup.Header
	header.Schema, header.SessionID, header.Model, header.Provider = eventSchema, s.id, s.setup.Model.ID, s.setup.Provider.Name()
	header.Tools = []string{}
	for _, spec := range w.list(ctx) {
		header.Tools = append(header.Tools, spec.Name)
	}
	start := Event{Type: RunStarted, Header: &header, Bundle: w.bundle.Name, Text: prompt}
	return w.record(append([]Event{start}, notices...)...)
}

// run works until the run ends, and stores its end.
func (w *worker) run(ctx context.Context) (report Report, err error) {
	if h := w.journal.history(""); h.awaitsAnswer() {
		report, err = w.work(ctx)
	} else { // the last driver died just after the answer
		report = Report{Status: OK, Text: h.messages[h.lastReply()].Text, Usage: w.account.spent()}
	}
	end := report.event(RunFinished, err)
	end.Text = report.Text
	if err := w.record(end); err != nil {
		report.Status = Failed
		return report, err
	}
	return report, err
}

func (r Report) event(kind EventType, err error) Event {
	e := Event{Type: kind, Status: r.Status, StoppedBy: r.StoppedBy, Usage: &r.Usage}
	if r.Status == Failed {
		e.Error = err.Error()
	}
	return e
}
