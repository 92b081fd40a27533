// Package runner decides where and when a session's run is made: at once in this process, or on whichever node of a cluster has room.
package runner

import (
	"context"
	"errors"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/records"
)

// ErrDraining refuses work on a node that is shutting down.
var ErrDraining = errors.New("the server is shutting down")

// Runner is [Local] or [Cluster]. A session has one run at a time, and a second fails with [agent.ErrBusy].
type Runner interface {
	// Start begins to take runs that were sent to other nodes.
	Start(ctx context.Context) error
	// Submit returns once the message is stored. allow may object to the number of runs that the tenant has going.
	Submit(ctx context.Context, r records.Run, allow func(going int) error) error
	// Cancel stops a session's run, and waits for it to end. It reports whether there was one.
	Cancel(ctx context.Context, session string) (bool, error)
	// Count returns how many runs a tenant has going.
	Count(ctx context.Context, tenant string) (int, error)
	// Queued reports whether a session has a run that its conversation may not show yet.
	Queued(ctx context.Context, tenant, session string) (bool, error)
	// Stop takes no more runs from other nodes, and waits for those in hand until ctx ends.
	Stop(ctx context.Context)
}

// Performer makes the runs.
type Performer interface {
	// Perform makes a run, or the rest of it. It calls started once the first event is stored, and ending before the last is.
	// An error means that the run did not begin: one that has begun reports its own failure in its events.
	Perform(ctx context.Context, r records.Run, started, ending func()) error
	// Abandon ends a run that could not be made, with events that say why.
	Abandon(ctx context.Context, r records.Run, why error)
}

// WhileBusy tries for two seconds, since a conversation's last run may still be letting go of it.
func WhileBusy(try func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		if err := try(); !errors.Is(err, agent.ErrBusy) || wait > 2*time.Second {
			return err
		}
		time.Sleep(wait)
	}
}
