package tenancy

import (
	"context"
	"sync"
	"time"
)

// pollInterval is how soon a follower learns of what another process has stored.
const pollInterval = time.Second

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

// await waits until a bell rings, or it is time to look anyway.
func await(ctx context.Context, rung <-chan struct{}) {
	select {
	case <-rung:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}
