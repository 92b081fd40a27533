package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Perform is Send for a run whose id was chosen beforehand, and that may be asked for again, as a queue does.
// If its driver died it goes on from the last stored step, as the same run. If it has finished, the Report is empty.
func (s *Session) Perform(ctx context.Context, runID, prompt string, listen func(Event)) (Report, error) {
	prompt, badPrompt := s.expand(prompt)
	if !s.sending.TryLock() {
		return Report{}, ErrBusy
	}
	defer s.sending.Unlock()
	switch {
	case badPrompt != nil:
		return Report{}, &PromptError{badPrompt}
	case prompt == "" && !s.stored && s.state.seq == 0:
		return Report{}, ErrNoPrompt
	}
	ctx, release, err := s.setup.Tools.Hold(ctx)
	if err != nil {
		return Report{}, err
	}
	defer release()
	driver, err := s.drive(ctx)
	if err != nil {
		return Report{}, err
	}
	defer driver.Release()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	w := s.newWorker(&journal{ctx: context.WithoutCancel(ctx), abort: abort, runID: runID, driver: driver, state: s.state, listen: listen})
	switch notices := s.state.inFlight(); {
	case s.state.openRun == runID:
		w.account.usage = s.state.usage
		if s.state.histories[""].previous == AssistantDelta {
			notices = append(notices, Event{Type: Retry, Attempt: 1, Error: "the reply was cut off with its driver"})
		}
		err = w.journal.record(append(s.state.looseEnds(), notices...)...)
	case s.state.runs[runID]:
		return Report{}, nil
	default:
		err = s.begin(ctx, w, prompt, notices)
	}
	if err != nil {
		return Report{}, err
	}
	return w.run(ctx)
}

// Settle ends a stored conversation's last run as [Interrupted], if its driver has died. The next Send would do so too.
func Settle(ctx context.Context, store Store, id string) error {
	return amend(ctx, store, id, func(s *state, driver Driver) error { return s.settle(ctx, driver) })
}

// Abandon ends a run that will not be performed, or not any further: as [Failed] with a cause, or else as [Cancelled].
// The header names the conversation and its workspace.
func Abandon(ctx context.Context, store Store, header Header, runID, prompt string, cause error) error {
	return amend(ctx, store, header.SessionID, func(s *state, driver Driver) error {
		report, events := Report{Status: Cancelled}, s.looseEnds()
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
			events = []Event{{Type: RunStarted, Header: &header, Bundle: s.bundle, Text: prompt}}
		}
		if cause != nil {
			report.Status = Failed
		}
		return s.append(ctx, driver, runID, append(events, report.event(RunFinished, cause)))
	})
}

func amend(ctx context.Context, store Store, id string, change func(*state, Driver) error) error {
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
func (s *state) inFlight() (notices []Event) {
	for _, agent := range slices.Sorted(maps.Keys(s.histories)) {
		for _, m := range s.histories[agent].unanswered() {
			if m.started {
				notices = append(notices, Event{Type: Notice, Text: fmt.Sprintf("a call to %s was cut off: it may have had its effect, and is not repeated", m.call.Tool)})
			}
		}
	}
	return notices
}

// looseEnds returns the events that close a dead driver's calls and subagents. No call is made again: it may have had its effect.
func (s *state) looseEnds() (ends []Event) {
	for _, agent := range slices.Backward(slices.Sorted(maps.Keys(s.histories))) { // a subagent before its parent
		h := s.histories[agent]
		for _, m := range h.unanswered() {
			end := skipped(m.call, "the run was interrupted first")
			if m.started {
				end.Outcome, end.Output = string(Interrupted), interruptedNotice
			}
			end.Agent = agent
			ends = append(ends, end)
		}
		if agent != "" {
			ends = append(ends, Event{Type: AgentFinished, Agent: agent, CallID: h.spawnedBy, Status: Interrupted})
		}
	}
	return ends
}

// settle ends a run whose driver died.
func (s *state) settle(ctx context.Context, driver Driver) error {
	if s.openRun == "" {
		return nil
	}
	usage := s.usage
	return s.append(ctx, driver, s.openRun, append(s.looseEnds(), Event{Type: RunFinished, Status: Interrupted, Usage: &usage}))
}
