package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
)

// state is what a conversation's events add up to. It is built the same way from
// events as they happen and from a store, so a resumed run sees what the first did.
type state struct {
	seq       int64
	histories map[string]*history // by agent: "" is the conversation's own, and a subagent's goes when it finishes
	bundle    string              // of the last run
	runs      map[string]bool     // all that have started
	openRun   string              // the run that has started and not finished
	tally     tally               // of that run
	usage     model.Usage         // of them all
}

func newState() *state {
	return &state{histories: map[string]*history{"": {}}, runs: map[string]bool{}}
}

func (s *state) apply(e agent.Event) {
	s.seq = e.Seq
	switch e.Type {
	case agent.RunStarted:
		s.openRun, s.bundle, s.tally = e.RunID, e.Bundle, tally{began: e.Time}
		s.runs[e.RunID] = true
	case agent.RunFinished:
		s.openRun = ""
	case agent.UsageReported:
		s.usage, s.tally.usage = s.usage.Plus(usageOf(e)), s.tally.usage.Plus(usageOf(e))
	case agent.ToolStarted:
		s.tally.calls++
	case agent.AssistantMessage:
		if e.Agent == "" {
			s.tally.steps++
		}
	case agent.AgentSpawned:
		s.histories[e.Agent] = &history{spawnedBy: e.CallID}
	case agent.AgentFinished:
		delete(s.histories, e.Agent)
	}
	if h := s.histories[e.Agent]; h != nil {
		h.apply(e)
	}
}

// append numbers events, stores them, and only then takes them in.
func (s *state) append(ctx context.Context, driver agent.Driver, runID string, events []agent.Event) error {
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

func (s *state) catchUp(ctx context.Context, store agent.Store, id string) error {
	for e, err := range agent.Events(ctx, store, id, s.seq) {
		if err != nil {
			return err
		}
		s.apply(e)
	}
	return nil
}

func usageOf(e agent.Event) model.Usage {
	if e.Usage == nil {
		return model.Usage{}
	}
	return *e.Usage
}
