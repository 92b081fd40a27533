package tenancy

import (
	"context"
	"os"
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
