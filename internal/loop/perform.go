package loop

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/basisd/basisd/agent"
)

// Perform is Send for a run whose id was chosen beforehand, and that may be asked for again, as a queue does.
// If its driver died it goes on from the last stored step, as the same run. If it has finished, the Report is empty.
func (s *Session) Perform(ctx context.Context, runID, prompt string, listen func(agent.Event)) (agent.Report, error) {
	prompt, badPrompt := s.expand(prompt)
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
	w := s.newWorker(&journal{ctx: context.WithoutCancel(ctx), abort: abort, runID: runID, driver: driver, state: s.state, listen: listen})
	switch notices := s.state.inFlight(); {
	case s.state.openRun == runID:
		w.account.usage = s.state.usage
		if s.state.histories[""].previous == agent.AssistantDelta {
			notices = append(notices, agent.Event{Type: agent.Retry, Attempt: 1, Error: "the reply was cut off with its driver"})
		}
		err = w.journal.record(append(s.state.looseEnds(), notices...)...)
	case s.state.runs[runID]:
		return agent.Report{}, nil
	default:
		err = s.begin(ctx, w, prompt, notices)
	}
	if err != nil {
		return agent.Report{}, err
	}
	return w.run(ctx)
}

// Settle ends a stored conversation's last run as interrupted, if its driver has died. The next Send would do so too.
func Settle(ctx context.Context, store agent.Store, id string) error {
	return amend(ctx, store, id, func(s *state, driver agent.Driver) error { return s.settle(ctx, driver) })
}

// Abandon ends a run that will not be performed, or not any further: as failed with a cause, or else as cancelled.
// The header names the conversation and its workspace.
func Abandon(ctx context.Context, store agent.Store, header agent.Header, runID, prompt string, cause error) error {
	return amend(ctx, store, header.SessionID, func(s *state, driver agent.Driver) error {
		report, events := agent.Report{Status: agent.Cancelled}, s.looseEnds()
		switch {
		case s.openRun == runID:
			report.Usage = s.usage
		case s.runs[runID]:
			return nil
		default:
			if err := s.settle(ctx, driver); err != nil {
				return err
			}
			header.Schema, header.ContextFiles, header.Skills, header.Tools = eventSchema, []string{}, []string{}, []string{}
			events = []agent.Event{{Type: agent.RunStarted, Header: &header, Bundle: s.bundle, Text: prompt}}
		}
		if cause != nil {
			report.Status = agent.Failed
		}
		return s.append(ctx, driver, runID, append(events, ending(agent.RunFinished, report, cause)))
	})
}

func amend(ctx context.Context, store agent.Store, id string, change func(*state, agent.Driver) error) error {
	driver, err := store.Drive(ctx, id)
	if err != nil {
		return err
	}
	defer driver.Release()
	s := newState()
	if err := s.catchUp(ctx, store, id); err != nil {
		return err
	}
	return change(s, driver)
}

// inFlight returns a notice of each call that a dead driver had started and not finished.
func (s *state) inFlight() (notices []agent.Event) {
	for _, name := range slices.Sorted(maps.Keys(s.histories)) {
		for _, m := range s.histories[name].unanswered() {
			if m.started {
				notices = append(notices, agent.Event{Type: agent.Notice, Text: fmt.Sprintf("a call to %s was cut off: it may have had its effect, and is not repeated", m.call.Tool)})
			}
		}
	}
	return notices
}

// looseEnds returns the events that close a dead driver's calls and subagents. No call is made again: it may have had its effect.
func (s *state) looseEnds() (ends []agent.Event) {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(s.histories))) { // a subagent before its parent
		h := s.histories[name]
		for _, m := range h.unanswered() {
			end := skipped(m.call, "the run was interrupted first")
			if m.started {
				end.Outcome, end.Output = string(agent.Interrupted), interruptedNotice
			}
			end.Agent = name
			ends = append(ends, end)
		}
		if name != "" {
			ends = append(ends, agent.Event{Type: agent.AgentFinished, Agent: name, CallID: h.spawnedBy, Status: agent.Interrupted})
		}
	}
	return ends
}

// settle ends a run whose driver died.
func (s *state) settle(ctx context.Context, driver agent.Driver) error {
	if s.openRun == "" {
		return nil
	}
	usage := s.usage
	return s.append(ctx, driver, s.openRun, append(s.looseEnds(), agent.Event{Type: agent.RunFinished, Status: agent.Interrupted, Usage: &usage}))
}
