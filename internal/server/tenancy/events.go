package tenancy

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/basisd/basisd/agent"
)

// Events yields the stored events after a Seq.
func (n *Session) Events(ctx context.Context, after int64) iter.Seq2[agent.Event, error] {
	return func(yield func(agent.Event, error) bool) {
		for e, err := range agent.Events(ctx, n.service.store, n.ID, after) {
			if !yield(e, n.explain(err)) {
				return
			}
		}
	}
}

// Follow is Events that goes on with those to come, until ctx ends, the session is deleted or the service has drained.
// It reads them all from the store, so a slow follower loses none and holds up nobody. It yields nil at first, and at each heartbeat.
func (n *Session) Follow(ctx context.Context, after int64, heartbeat time.Duration) iter.Seq2[*agent.Event, error] {
	return func(yield func(*agent.Event, error) bool) {
		stored, stop := n.service.news.Listen(n.ID)
		defer stop()
		waiting, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(n.service.drained, cancel)()
		seen := n.place(ctx, after)
		for beat := (time.Time{}); ; {
			if time.Since(beat) >= heartbeat {
				if beat = time.Now(); !yield(nil, nil) {
					return
				}
			}
			last := n.service.drained.Err() != nil
			for e, err := range agent.Events(ctx, n.service.store, n.ID, after) {
				gone := errors.Is(err, agent.ErrNotFound)
				if gone && seen.RunID != "" && seen.Type != agent.RunFinished {
					yield(endOfDeleted(seen), nil)
				}
				if ctx.Err() != nil || gone || !yield(&e, err) || err != nil {
					return
				}
				after, seen = e.Seq, placeOf(e)
			}
			if last || ctx.Err() != nil {
				return
			}
			stored.Wait(waiting)
		}
	}
}

// placeOf is an event without its content, which may be large.
func placeOf(e agent.Event) agent.Event { return agent.Event{Seq: e.Seq, RunID: e.RunID, Type: e.Type} }

// place returns that of the event with a Seq, if there is one.
func (n *Session) place(ctx context.Context, seq int64) agent.Event {
	if seq > 0 {
		if found, _ := n.service.store.Events(ctx, n.ID, seq-1, 1); len(found) > 0 {
			return placeOf(found[0])
		}
	}
	return agent.Event{}
}

// endOfDeleted stands in for a run's stored end, which went with its session before a follower had read it.
func endOfDeleted(seen agent.Event) *agent.Event {
	return &agent.Event{
		Seq: seen.Seq + 1, RunID: seen.RunID, Type: agent.RunFinished, Time: time.Now().UTC(),
		Status: agent.Cancelled, Error: "the session was deleted, and the rest of the run's events with it",
	}
}
