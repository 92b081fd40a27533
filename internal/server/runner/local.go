package runner

import (
	"context"

	"github.com/basisd/basisd/internal/server/records"
)

// Local returns a runner that makes each run at once, in this process.
func Local(node *Node, p Performer) Runner { return local{node, p} }

type local struct {
	node *Node
	Performer
}

func (l local) Submit(_ context.Context, order records.Run, allow func(int) error) error {
	life, r, err := l.node.claim(order, allow)
	if err != nil {
		return err
	}
	begun := make(chan error, 2) // the first word counts
	go func() {
		err := WhileBusy(func() error { return l.Perform(life, order, func() { begun <- nil }, r.markEnding) })
		l.node.finish(r)
		begun <- err
	}()
	return <-begun
}

func (l local) Cancel(ctx context.Context, session string) (bool, error) {
	r := l.node.runOf(session)
	if r == nil {
		return false, nil
	}
	going := !r.ending.Load()
	r.cancel()
	select {
	case <-r.ended:
	case <-ctx.Done():
	}
	return going, nil
}

func (l local) Count(_ context.Context, tenant string) (int, error) { return l.node.Count(tenant), nil }

func (local) Queued(context.Context, string, string) (bool, error) { return false, nil }
func (local) Start(context.Context) error                          { return nil }
func (local) Stop(context.Context)                                 {}
