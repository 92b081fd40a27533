package tenancy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/loop"
)

// Desk is a session's workspace while it is open. It opens on first use, and closes once idle.
type Desk struct {
	service *Service
	session string
	opened  chan struct{}
	life    context.Context // ends when it starts to close
	end     context.CancelFunc

	// Set before opened is closed.
	*host.Workspace
	err error

	trials       trials
	edits        atomic.Int64 // to the operator's files
	conversation atomic.Pointer[keptConversation]

	attaching   sync.Mutex
	attachments map[string]Attachment // nil once closed

	// Guarded by the service's lock.
	users int
	idle  *time.Timer
}

// Desk opens a session's tools to whoever may call them, which its token may. Leave it when done.
func (s *Service) Desk(ctx context.Context, c Caller, tenant, id string) (*Desk, error) {
	n, err := s.session(ctx, c, tenant, id)
	if err != nil {
		return nil, err
	}
	return n.use(ctx)
}

// use returns the session's open workspace, which stays so until Leave.
func (n *Session) use(ctx context.Context) (*Desk, error) {
	s := n.service
	s.mu.Lock()
	if s.runtimes == nil {
		s.mu.Unlock()
		return nil, errDraining
	}
	d := s.desks[n.ID]
	if d == nil {
		d = &Desk{service: s, session: n.ID, opened: make(chan struct{}), attachments: map[string]Attachment{}}
		d.life, d.end = context.WithCancel(context.Background())
		s.desks[n.ID] = d
		s.open.Add(1)
		go func() { // not under ctx: others may be waiting for it too
			defer close(d.opened)
			if d.Workspace, d.err = n.open(d.life); d.err == nil {
				s.metrics.workspaces.Inc()
			} else {
				go d.close(func() bool { return true }) // so that the next user tries again
			}
		}()
	}
	if d.users++; d.idle != nil {
		d.idle.Stop()
	}
	s.mu.Unlock()

	var err error
	select {
	case <-d.opened:
		if err = d.err; errors.Is(err, context.Canceled) {
			err = host.ErrClosed
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		d.Leave()
		return nil, n.explain(err)
	}
	return d, nil
}

// Leave lets the workspace fall idle.
func (d *Desk) Leave() {
	s := d.service
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.users--; d.users == 0 && s.desks[d.session] == d {
		d.idle = time.AfterFunc(s.IdleAfter, func() { d.close(func() bool { return d.users == 0 }) })
	}
}

// Life ends when the workspace starts to close, as it does if its session is deleted.
func (d *Desk) Life() context.Context { return d.life }

// resume reads the conversation once. Each run then reads only what has been added since the last.
func (d *Desk) resume(ctx context.Context) (*loop.Session, error) {
	kept := d.conversation.Load()
	if kept != nil && kept.Session != nil {
		return kept.Session, nil
	}
	resumed, err := d.Resume(ctx, d.session, host.RunOptions{Budget: d.service.Budget})
	conversation, _ := resumed.(*loop.Session)
	d.conversation.CompareAndSwap(kept, &keptConversation{conversation}) // unless a reload has come between
	return conversation, err
}

// keptConversation is empty until a run needs it.
type keptConversation struct{ *loop.Session }

// Attachment is something that a front end keeps for as long as a workspace is open.
type Attachment interface{ Close() }

// Attach returns the workspace's attachment of that name, which attach makes if there is none.
func (d *Desk) Attach(name string, attach func() Attachment) Attachment {
	d.attaching.Lock()
	defer d.attaching.Unlock()
	a := d.attachments[name]
	if a == nil {
		if a = attach(); d.attachments == nil {
			a.Close() // the workspace has closed, and nobody else would
		} else {
			d.attachments[name] = a
		}
	}
	return a
}

func (d *Desk) detach() {
	d.attaching.Lock()
	defer d.attaching.Unlock()
	for _, a := range d.attachments {
		a.Close()
	}
	d.attachments = nil
}

// close closes the desk if it is due, which is asked under the service's lock.
func (d *Desk) close(due func() bool) {
	s := d.service
	s.mu.Lock()
	closing := s.desks[d.session] == d && due()
	if closing {
		delete(s.desks, d.session)
		if d.idle != nil {
			d.idle.Stop()
		}
	}
	s.mu.Unlock()
	if !closing {
		return
	}
	defer s.open.Done()
	d.end()
	if <-d.opened; d.err == nil {
		d.detach()
		_ = d.Close() // it has no tool of ours that could fail to
		s.metrics.workspaces.Dec()
	}
}

func (s *Service) openDesks() []*Desk {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.desks))
}

// closeDesk closes a session's workspace, and so ends its calls.
func (s *Service) closeDesk(session string) {
	s.mu.Lock()
	d := s.desks[session]
	s.mu.Unlock()
	if d != nil {
		d.close(func() bool { return true })
	}
}
