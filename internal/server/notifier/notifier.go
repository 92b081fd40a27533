// Package notifier says that there may be news of a topic, on this node and on a cluster's others.
// It never says what the news is, so a notice may be doubled, merged or lost: the tables are the truth, and listeners also poll.
package notifier

import (
	"context"
	"sync"
	"time"
)

// pollInterval is how soon a listener looks anyway.
const pollInterval = time.Second

// Notifier is safe for concurrent use, and ready as its zero value.
type Notifier struct {
	outbox chan string // to the other nodes, if there are any

	mu        sync.Mutex
	listeners map[string]map[Listener]bool
}

// Listener gets a topic's notices.
type Listener chan struct{}

// Listen follows a topic until stop is called.
func (n *Notifier) Listen(topic string) (l Listener, stop func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.listeners == nil {
		n.listeners = map[string]map[Listener]bool{}
	}
	if n.listeners[topic] == nil {
		n.listeners[topic] = map[Listener]bool{}
	}
	l = make(Listener, 1)
	n.listeners[topic][l] = true
	return l, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if delete(n.listeners[topic], l); len(n.listeners[topic]) == 0 {
			delete(n.listeners, topic)
		}
	}
}

// Wait returns at the next notice, when it is time to look anyway, or when ctx ends.
func (l Listener) Wait(ctx context.Context) {
	select {
	case <-l:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}

// Notify never blocks.
func (n *Notifier) Notify(topic string) {
	n.notifyHere(topic)
	select {
	case n.outbox <- topic:
	default:
	}
}

func (n *Notifier) notifyHere(topic string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l := range n.listeners[topic] {
		select {
		case l <- struct{}{}:
		default:
		}
	}
}
