package tenancy

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/server/copies"
)

// open opens the workspace on a session's copy.
func (n *Session) open(ctx context.Context) (*OpenSession, error) {
	s := n.service
	o := &OpenSession{Life: ctx, session: n}
	o.roots.Store(new(stamp.Take(s.rootsMark())))
	o.edits.Store(s.edits.Load())
	// Delete removes the conversation and then evicts the workspace, so one that it has missed stops here.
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
	o.hidden = sandbox.Hide
	b := s.Workspace(n.Dir()).WithRuntime(runtime).WithBundle(n.Bundle).WithRoles(s.Roles).WithResolvedModel(s.Model)
	b = b.WithApprover(n.approver()).WithPrivateCopy(host.PrivateCopy{
		Name: n.Workspace, Kind: n.Kind, Tenant: n.Tenant, Session: n.ID,
		Snapshot: n.aside("snapshot"), Scratch: n.aside("scratch"), Sandbox: sandbox,
	})
	if s.ReadOnly {
		b = b.WithReadOnly()
	}
	o.Workspace, err = b.Open(ctx)
	return o, err
}

// runtimeOf returns a tenant's runtime, which gives it an audit log and a meter of its own.
func (s *Service) runtimeOf(tenant string) (r *host.Runtime, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r = s.runtimes[tenant]; r != nil {
		return r, nil
	}
	b := s.Runtime.WithDataDir(filepath.Join(Dir(s.DataDir, tenant), s.auditPath)).WithStore(s.store).
		WithObserver(s.metrics.observe).WithLogger(s.Log.With("tenant", tenant))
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

// unseen lists what a session's programs must not see, even if it lies among the system's or a toolchain's files.
func (n *Session) unseen(ctx context.Context) ([]string, error) {
	tenants, err := n.service.records.Tenants(ctx)
	var sources []string
	for _, t := range tenants {
		sources = append(sources, t.Roots...)
	}
	if n.Kind == string(copies.Path) {
		sources = append(sources, n.Workspace)
	}
	home, _ := os.UserHomeDir()
	// Those hold the toolchains, and a sandbox shows nothing else of a home.
	sources = slices.DeleteFunc(sources, func(dir string) bool { return folders.Holds(dir, "/usr/bin") || folders.Holds(dir, home) })
	return append(sources, n.service.DataDir), err
}
