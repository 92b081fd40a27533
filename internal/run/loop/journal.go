package loop

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
)

// Streamed text gathers for this long, or to this size, so that storing it does not cost a write for each token.
const (
	deltaInterval = 50 * time.Millisecond
	maxDelta      = 4 << 10
)

// ErrUnfinished is the failure of a run that could not store its end. [Abandon] can end it later.
var ErrUnfinished = errors.New("the run's end is not stored")

// unfinished has the message of its cause.
type unfinished struct{ error }

func (u unfinished) Unwrap() []error { return []error{u.error, ErrUnfinished} }

// journal is a run's one way to make something known: to the store, then the state, then the listener.
type journal struct {
	ctx    context.Context // outlives a cancellation, which has to be recorded too
	abort  context.CancelCauseFunc
	order  Order
	driver agent.Driver
	listen func(agent.Event)

	mu       sync.Mutex
	state    *state
	gathered []agent.Event // deltas, one for each agent
	resting  bool          // a delta has gone out within the interval
	err      error
}

// record stores events as one step. If it fails, the run is aborted, and every later record fails too.
func (j *journal) record(events ...agent.Event) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.write(events)
}

func (j *journal) write(events []agent.Event) error {
	events, j.gathered = append(j.gathered, events...), nil
	if j.err != nil || len(events) == 0 {
		return j.err
	}
	if j.err = j.state.append(j.ctx, j.driver, j.order.RunID, events); j.err != nil {
		j.abort(j.err)
		return j.err
	}
	if j.listen != nil {
		for _, e := range events {
			j.listen(e)
		}
	}
	return nil
}

// delta records a piece of an agent's text: the first at once, and those on its heels together.
func (j *journal) delta(name, text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := slices.IndexFunc(j.gathered, func(e agent.Event) bool { return e.Agent == name })
	if i < 0 {
		i, j.gathered = len(j.gathered), append(j.gathered, agent.Event{Type: agent.AssistantDelta, Agent: name})
	}
	if j.gathered[i].Text += text; !j.resting || len(j.gathered[i].Text) > maxDelta {
		j.flush()
	}
}

func (j *journal) flush() {
	_ = j.write(nil) // the next record reports it
	if j.resting {
		return
	}
	j.resting = true
	time.AfterFunc(deltaInterval, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.resting = false; len(j.gathered) > 0 {
			j.flush()
		}
	})
}

func (j *journal) history(name string) *history {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.histories[name]
}
