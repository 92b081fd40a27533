package tenancy

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
)

// pollInterval is how soon a follower learns of what another process has stored.
const pollInterval = time.Second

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
		rung, stop := n.service.bell.listen(n.ID)
		defer stop()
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
			select {
			case <-rung:
			case <-time.After(pollInterval):
			case <-n.service.drained.Done():
			case <-ctx.Done():
			}
		}
	}
}

// bell says that there may be news of a topic. It never says what, so a ring can be doubled or merged.
type bell struct {
	outbox chan<- string // to the other nodes, if there are any

	mu        sync.Mutex
	listeners map[string]map[chan struct{}]bool
}

func (b *bell) listen(topic string) (rung <-chan struct{}, stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners == nil {
		b.listeners = map[string]map[chan struct{}]bool{}
	}
	if b.listeners[topic] == nil {
		b.listeners[topic] = map[chan struct{}]bool{}
	}
	c := make(chan struct{}, 1)
	b.listeners[topic][c] = true
	return c, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if delete(b.listeners[topic], c); len(b.listeners[topic]) == 0 {
			delete(b.listeners, topic)
		}
	}
}

func (b *bell) ring(topic string) {
	b.ringHere(topic)
	select {
	case b.outbox <- topic:
	default:
	}
}

func (b *bell) ringHere(topic string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c := range b.listeners[topic] {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}
