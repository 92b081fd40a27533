package agent

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/plain"
)

var (
	// ErrNotFound is a conversation that is not in the store.
	ErrNotFound = errors.New("there is no such conversation")

	// ErrBusy is a conversation that someone else is driving.
	ErrBusy = errors.New("the conversation has a run going: wait for it to end, or cancel it")
)

// Store keeps conversations. It must be safe for concurrent use.
type Store interface {
	// Create adds a conversation with no events, of which it reads ID and Workspace.
	Create(ctx context.Context, c Conversation) error

	// Get finds a conversation, or fails with [ErrNotFound].
	Get(ctx context.Context, id string) (Conversation, error)

	// List returns the conversations of a workspace, or with "" of all, the last changed first.
	List(ctx context.Context, workspace string) ([]Conversation, error)

	// Events returns up to limit events that come after a Seq, in order. Only an empty page means that there are no more.
	Events(ctx context.Context, id string, after int64, limit int) ([]Event, error)

	// Drive takes the sole right to add to a conversation, or fails with
	// [ErrBusy] or [ErrNotFound]. A process that dies loses the right.
	Drive(ctx context.Context, id string) (Driver, error)

	// Delete removes a conversation, or fails as Drive does.
	Delete(ctx context.Context, id string) error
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
				if after = e.Seq; !yield(e, nil) {
					return
				}
			}
			more = len(page) > 0
		}
	}
}

// Conversation is the summary of one, which a Store keeps up with [Conversation.Apply].
type Conversation struct {
	ID        string      `json:"id"`
	Workspace string      `json:"workspace"` // the canonical root that it began in; it never changes
	Title     string      `json:"title"`     // the start of its first prompt
	Model     string      `json:"model"`     // of its last run
	Status    Status      `json:"status"`    // of its last run; empty before the first
	Usage     model.Usage `json:"usage"`
	Seq       int64       `json:"seq"` // of its last event
	Created   time.Time   `json:"created"`
	Updated   time.Time   `json:"updated"`
}

// Running is a Conversation's status from a run's start to its end. A Store
// reports it as [Interrupted] once nobody is driving.
const Running Status = "running"

// Apply brings the summary up to an event.
func (c *Conversation) Apply(e Event) {
	c.Seq, c.Updated = e.Seq, e.Time
	switch e.Type {
	case RunStarted:
		c.Status, c.Model = Running, e.Model
		if c.Title == "" {
			c.Title = plain.Cut(strings.Join(strings.Fields(e.Text), " "), 80)
		}
	case UsageReported:
		c.Usage = c.Usage.Plus(e.usage())
	case RunFinished:
		c.Status = e.Status
	}
}
