package loop

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/basisd/basisd/agent"
)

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
			report.Usage = s.tally.usage
		case s.runs[runID]:
			return nil
		default:
			if err := s.settle(ctx, driver); err != nil {
				return err
			}
			header.Schema, header.ContextFiles, header.Skills, header.Tools = agent.EventSchema, []string{}, []string{}, []string{}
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
			if m.started && !m.unapproved {
				text := fmt.Sprintf("a call to %s was cut off: it may have had its effect, and is not repeated", m.call.Tool)
				notices = append(notices, agent.Event{Type: agent.Notice, Text: text})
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
			if m.unapproved {
				end.Output = unapprovedNotice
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
	usage := s.tally.usage
	finished := agent.Event{Type: agent.RunFinished, Status: agent.Interrupted, Usage: &usage}
	return s.append(ctx, driver, s.openRun, append(s.looseEnds(), finished))
}
