package agent

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/basisd/basisd/agent/model"
)

var (
	// ErrNotFound is a conversation that is not in the store.
	ErrNotFound = errors.New("there is no such conversation")

	// ErrBusy is a conversation that someone else is driving.
	ErrBusy = errors.New("the conversation has a run going: wait for it to end, or cancel it")
)

// Store is what runs need of the place where conversations are kept. It must be safe for concurrent use.
type Store interface {
	// Create adds a conversation with no events, of which it reads ID and Workspace.
	Create(ctx context.Context, c Conversation) error

	// Get finds a conversation, or fails with [ErrNotFound].
	Get(ctx context.Context, id string) (Conversation, error)

	// Events returns up to limit events that come after a Seq, in order. Only an empty page means that there are no more.
	Events(ctx context.Context, id string, after int64, limit int) ([]Event, error)

	// Drive takes the sole right to add to a conversation, or fails with
	// [ErrBusy] or [ErrNotFound]. A process that dies loses the right.
	Drive(ctx context.Context, id string) (Driver, error)
}

// Driver is the right to add to one conversation.
type Driver interface {
	// Append stores events, all or none. The first's Seq must follow the last one stored.
	Append(ctx context.Context, events ...Event) error

	// Release gives up the right.
	Release()
}

// Events yields a conversation's events after a Seq, holding few of them at a time. An error is the last that it yields.
func Events(ctx context.Context, store Store, id string, after int64) iter.Seq2[Event, error] {
	const pageSize = 256
	return func(yield func(Event, error) bool) {
		for more := true; more; {
			page, err := store.Events(ctx, id, after, pageSize)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, e := range page {
				if e.Header != nil && e.Schema > EventSchema {
					yield(Event{}, fmt.Errorf("conversation %s was written by a newer basisd: upgrade this one", id))
					return
				}
				if after = e.Seq; !yield(e, nil) {
					return
				}
			}
			more = len(page) > 0
		}
	}
}

// Conversation is the summary of one. A Store need keep only ID and Workspace: the rest is for whoever lists conversations.
type Conversation struct {
	ID        string      `json:"id"`
	Workspace string      `json:"workspace"` // the canonical root that it began in; it never changes
	Title     string      `json:"title"`     // the start of its first prompt
	Model     string      `json:"model"`     // of its last run
	Status    Status      `json:"status"`    // of its last run; empty before the first, and Interrupted once its driver has died
	Usage     model.Usage `json:"usage"`
	Seq       int64       `json:"seq"` // of its last event
	Created   time.Time   `json:"created"`
	Updated   time.Time   `json:"updated"`
}
