package tenancy

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/run/loop"
)

// OpenSession is a session's workspace while it is open. It opens on first use, and closes once idle.
type OpenSession struct {
	*host.Workspace
	Life context.Context // ends when it starts to close, as it does if the session is deleted

	session      *Session
	hidden       []string                  // from its sandbox
	roots        atomic.Pointer[stamp.Set] // the tenants' mark, as of when that was last seen to be enough
	evictedFor   atomic.Value              // a string: why it was found outdated
	trials       trials
	conversation atomic.Pointer[keptConversation]
	edits        atomic.Int64 // how many of the operator's edits it has tried to load

	attaching  sync.Once
	attachment Attachment
}

// OpenSession opens a session's tools to whoever may call them, which its token may. It stays open until release.
func (s *Service) OpenSession(ctx context.Context, c Caller, tenant, id string) (_ *OpenSession, release func(), err error) {
	n, err := s.session(ctx, c, tenant, id)
	if err != nil {
		return nil, nil, err
	}
	return n.use(ctx)
}

func (n *Session) use(ctx context.Context) (_ *OpenSession, release func(), err error) {
	o, release, err := n.service.open.Use(ctx, n.ID, n.open)
	if err == nil {
		var evicted bool
		if evicted, err = n.service.evictIfOutdated(ctx, o); evicted || err != nil {
			release()
		}
		if evicted {
			o, release, err = n.service.open.Use(ctx, n.ID, n.open)
		}
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil { // it was evicted as it opened
		err = host.ErrClosed
	}
	err = n.explain(err)
	if _, operators := errors.AsType[*host.ConfigError](err); operators { // the copy's own have been explained
		err = cmp.Or(n.service.checkOperator(), err)
	}
	if err != nil {
		return nil, nil, err
	}
	n.service.applyEdits(o) // such as one that came as it opened
	return o, release, nil
}

// resume reads the conversation once. Each run then reads only what has been added since the last.
func (o *OpenSession) resume(ctx context.Context, options host.RunOptions) (*loop.Session, error) {
	kept := o.conversation.Load()
	if kept != nil && kept.Session != nil {
		return kept.Session, nil
	}
	resumed, err := o.Resume(ctx, o.session.ID, options)
	conversation, _ := resumed.(*loop.Session)
	o.conversation.CompareAndSwap(kept, &keptConversation{conversation}) // unless a reload has come between
	return conversation, err
}

// keptConversation is empty until a run needs it.
type keptConversation struct{ *loop.Session }

// Attachment is something that a front end keeps for as long as a workspace is open.
type Attachment interface{ Close() }

// Attach returns the workspace's attachment, which attach makes if there is none.
func (o *OpenSession) Attach(attach func() Attachment) Attachment {
	o.attaching.Do(func() {
		o.attachment = attach()
		context.AfterFunc(o.Life, o.attachment.Close)
	})
	return o.attachment
}
