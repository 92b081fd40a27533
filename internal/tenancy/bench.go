package tenancy

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
)

// bench is a session's workspace while it is open. It opens on first use, and closes once idle.
type bench struct {
	service *Service
	session string
	opened  chan struct{}
	life    context.Context // ends when it starts to close
	end     context.CancelFunc

	// Set before opened is closed.
	*host.Workspace
	err error

	attaching   sync.Mutex
	attachments map[string]Attachment // nil once closed

	// Guarded by the service's lock.
	users int
	idle  *time.Timer
}

// use returns the session's open workspace, which stays so until leave.
func (n *Session) use(ctx context.Context) (*bench, error) {
	s := n.service
	s.mu.Lock()
	if s.runtimes == nil {
		s.mu.Unlock()
		return nil, errDraining
	}
	b := s.benches[n.ID]
	if b == nil {
		b = &bench{service: s, session: n.ID, opened: make(chan struct{}), attachments: map[string]Attachment{}}
		b.life, b.end = context.WithCancel(context.Background())
		s.benches[n.ID] = b
		s.open.Add(1)
		go func() { // not under ctx: others may be waiting for it too
			defer close(b.opened)
			if b.Workspace, b.err = n.open(b.life); b.err == nil {
				s.metrics.workspaces.Inc()
			} else {
				go b.close(func() bool { return true }) // so that the next user tries again
			}
		}()
	}
	if b.users++; b.idle != nil {
		b.idle.Stop()
	}
	s.mu.Unlock()

	var err error
	select {
	case <-b.opened:
		if err = b.err; errors.Is(err, context.Canceled) {
			err = host.ErrClosed
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		b.leave()
		return nil, n.explain(err)
	}
	return b, nil
}

func (b *bench) leave() {
	s := b.service
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.users--; b.users == 0 && s.benches[b.session] == b {
		b.idle = time.AfterFunc(s.IdleAfter, func() { b.close(func() bool { return b.users == 0 }) })
	}
}

// close closes the bench if it is due, which is asked under the service's lock.
func (b *bench) close(due func() bool) {
	s := b.service
	s.mu.Lock()
	closing := s.benches[b.session] == b && due()
	if closing {
		delete(s.benches, b.session)
		if b.idle != nil {
			b.idle.Stop()
		}
	}
	s.mu.Unlock()
	if !closing {
		return
	}
	defer s.open.Done()
	b.end()
	if <-b.opened; b.err == nil {
		b.detach()
		_ = b.Close() // it has no tool of ours that could fail to
		s.metrics.workspaces.Dec()
	}
}

// clear closes a session's workspace, and so ends its calls.
func (s *Service) clear(session string) {
	s.mu.Lock()
	b := s.benches[session]
	s.mu.Unlock()
	if b != nil {
		b.close(func() bool { return true })
	}
}

func (n *Session) open(ctx context.Context) (*host.Workspace, error) {
	s := n.service
	// Delete removes the conversation and then closes the bench, so one that it has missed stops here.
	if _, err := s.store.Get(ctx, n.ID); err != nil {
		return nil, err
	}
	runtime, err := s.runtimeOf(n.Tenant)
	if err != nil {
		return nil, err
	}
	sandbox := s.Sandbox
	if sandbox.Hide, err = n.unseen(ctx); err != nil {
		return nil, err
	}
	b := s.Workspace(n.Dir()).WithRuntime(runtime).WithBundle(n.Bundle).WithRoles(s.Roles).WithResolvedModel(s.Model).WithApprover(n.approver()).
		WithPrivateCopy(host.PrivateCopy{
			Name: n.Workspace, Kind: n.Kind, Tenant: n.Tenant, Session: n.ID, Snapshot: n.aside("snapshot"), Scratch: n.aside("scratch"), Sandbox: sandbox,
		})
	if s.ReadOnly {
		b = b.WithReadOnly()
	}
	return b.Open(ctx)
}

// runtimeOf returns a tenant's runtime, which gives it an audit log and a meter of its own.
func (s *Service) runtimeOf(tenant string) (r *host.Runtime, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runtimes == nil {
		return nil, errDraining
	}
	if r = s.runtimes[tenant]; r != nil {
		return r, nil
	}
	dir := Dir(s.DataDir, tenant)
	if s.shared() { // on a network's disk, two machines' appends to one file can overwrite each other
		dir = filepath.Join(dir, "nodes", s.Node)
	}
	b := s.Runtime.WithDataDir(dir).WithStore(herald{s.store, s}).WithObserver(s.metrics.observe).WithLogger(s.Log.With("tenant", tenant))
	if tenant == PlaygroundTenant {
		b = b.WithAuditRetention(playgroundLife)
	}
	if s.Provider != nil {
		b = b.WithProvider(meter{s.Provider, s, tenant})
	}
	if r, err = b.Build(); err == nil {
		s.runtimes[tenant] = r
	}
	return r, err
}

func (s *Service) closeRuntime(tenant string) error {
	s.mu.Lock()
	r := s.runtimes[tenant]
	delete(s.runtimes, tenant)
	s.mu.Unlock()
	if r == nil {
		return nil
	}
	return r.Close()
}

// explain turns the errors that are the caller's to mend into refusals.
func (n *Session) explain(err error) error {
	broken, isConfig := errors.AsType[*host.ConfigError](err)
	_, isBundle := errors.AsType[*host.UnknownBundleError](err)
	_, isClash := errors.AsType[*audience.ConflictError](err)
	operators := func(p host.Problem) bool { return !filepath.IsLocal(p.File) } // a copy's files are named from its top
	switch {
	case isConfig && !slices.ContainsFunc(broken.Problems, operators), isClash:
		return &Error{Refused, "the workspace does not open: " + err.Error(), "mend the source, with the help of `basisd check`"}
	case isBundle:
		return &Error{Refused, err.Error(), "GET /v1/bundles lists the server's"}
	case errors.Is(err, agent.ErrBusy):
		return errBusy
	case errors.Is(err, agent.ErrNotFound), errors.Is(err, host.ErrClosed):
		return notFound("session", n.ID)
	}
	return err
}
