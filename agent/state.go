package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/agent/model"
)

// state is what a conversation's events add up to. It is built the same way from
// events as they happen and from a store, so a resumed run sees what the first did.
type state struct {
	seq       int64
	histories map[string]*history // by agent: "" is the conversation's own, and a subagent's goes when it finishes
	bundle    string              // of the last run
	openRun   string              // the run that has started and not finished
	usage     model.Usage         // of that run
}

func newState() *state { return &state{histories: map[string]*history{"": {}}} }

func (s *state) apply(e Event) {
	s.seq = e.Seq
	switch e.Type {
	case RunStarted:
		s.openRun, s.bundle, s.usage = e.RunID, e.Bundle, model.Usage{}
	case RunFinished:
		s.openRun = ""
	case UsageReported:
		s.usage = s.usage.Plus(e.usage())
	case AgentSpawned:
		s.histories[e.Agent] = &history{spawnedBy: e.CallID}
	case AgentFinished:
		delete(s.histories, e.Agent)
	}
	if h := s.histories[e.Agent]; h != nil {
		h.apply(e)
	}
}

// append numbers events, stores them, and only then takes them in.
func (s *state) append(ctx context.Context, driver Driver, runID string, events []Event) error {
	now := time.Now().UTC().Truncate(time.Microsecond)
	for i := range events {
		events[i].Seq, events[i].Time, events[i].RunID = s.seq+int64(i)+1, now, runID
	}
	if err := driver.Append(ctx, events...); err != nil {
		return fmt.Errorf("storing the conversation: %w", err)
	}
	for _, e := range events {
		s.apply(e)
	}
	return nil
}

func (s *state) catchUp(ctx context.Context, store Store, id string) error {
	for e, err := range Events(ctx, store, id, s.seq) {
		if err != nil {
			return err
		}
		if e.Header != nil && e.Schema > eventSchema {
			return fmt.Errorf("conversation %s was written by a newer basisd: upgrade this one", id)
		}
		s.apply(e)
	}
	return nil
}

// Settle ends a stored conversation's last run as [Interrupted], if its driver has died. The next Send would do so too.
func Settle(ctx context.Context, store Store, id string) error {
	driver, err := store.Drive(ctx, id)
	if err != nil {
		return err
	}
	defer driver.Release()
	s := newState()
	if err := s.catchUp(ctx, store, id); err != nil {
		return err
	}
	return s.settle(ctx, driver)
}

// inFlight returns a notice of each call that a dead run had started and not finished.
func (s *state) inFlight() (notices []Event) {
	for _, agent := range slices.Sorted(maps.Keys(s.histories)) {
		for _, m := range s.histories[agent].unanswered() {
			if m.started {
				notices = append(notices, Event{Type: Notice, Text: fmt.Sprintf("the last run died in a call to %s, which may have had its effect, and is not repeated", m.call.Tool)})
			}
		}
	}
	return notices
}

// settle ends a run whose driver died. A call that was in flight is not made again: it may have had its effect.
func (s *state) settle(ctx context.Context, driver Driver) error {
	if s.openRun == "" {
		return nil
	}
	var ends []Event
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
	usage := s.usage
	return s.append(ctx, driver, s.openRun, append(ends, Event{Type: RunFinished, Status: Interrupted, Usage: &usage}))
}
