package api

import "context"

// queueKey has the route, so that slow deletions keep no answer or cancellation waiting.
type queueKey struct {
	holder
	route string
}

// queue is the free requests of one holder to one route. Without it, a flood of them would
// stand in front of every other tenant's work at the database.
type queue struct {
	turns   chan struct{}
	members int // working or waiting
}

// awaitTurn fails only if ctx ends.
func (l *limits) awaitTurn(ctx context.Context, key queueKey) (release func(), err error) {
	q := l.join(key)
	select {
	case q.turns <- struct{}{}:
		return func() {
			<-q.turns
			l.leave(key)
		}, nil
	case <-ctx.Done():
		l.leave(key)
		return nil, ctx.Err()
	}
}

func (l *limits) join(key queueKey) *queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues[key] == nil {
		l.queues[key] = &queue{turns: make(chan struct{}, freeRequests)}
	}
	l.queues[key].members++
	return l.queues[key]
}

func (l *limits) leave(key queueKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues[key].members--; l.queues[key].members == 0 {
		delete(l.queues, key)
	}
}
