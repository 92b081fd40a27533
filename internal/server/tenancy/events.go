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
		for beat := (time.Time{}); ; {
			if time.Since(beat) >= heartbeat {
				if beat = time.Now(); !yield(nil, nil) {
					return
				}
			}
			last := n.service.drained.Err() != nil
			for e, err := range agent.Events(ctx, n.service.store, n.ID, after) {
				if ctx.Err() != nil || errors.Is(err, agent.ErrNotFound) || !yield(&e, err) || err != nil {
					return
				}
				after = e.Seq
			}
			if last || ctx.Err() != nil {
				return
			}
			stored.Wait(waiting)
		}
	}
}
