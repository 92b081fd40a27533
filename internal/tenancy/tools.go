package tenancy

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/copies"
)

// Attachment is something that a front end keeps for as long as a workspace is open.
type Attachment interface{ Close() }

// Desk is a session's open workspace, in the hands of one request.
type Desk struct {
	*host.Workspace
	bench *bench
}

// Desk opens a session's tools to whoever may call them, which its token may. Leave it when done.
func (s *Service) Desk(ctx context.Context, c Caller, tenant, id string) (Desk, error) {
	n, err := s.session(ctx, c, tenant, id)
	if err != nil {
		return Desk{}, err
	}
	b, err := n.use(ctx)
	if err != nil {
		return Desk{}, err
	}
	return Desk{b.Workspace, b}, nil
}

// Leave lets the workspace fall idle.
func (d Desk) Leave() { d.bench.leave() }

// Attach returns the workspace's attachment of that name, which attach makes if there is none.
func (d Desk) Attach(name string, attach func() Attachment) Attachment {
	if a, ok := d.bench.attachments.Load(name); ok {
		return a.(Attachment)
	}
	ours := attach()
	a, taken := d.bench.attachments.LoadOrStore(name, ours)
	if taken {
		ours.Close()
	}
	return a.(Attachment)
}

// Blank returns an empty folder, whose workspace is what the operator's files alone say.
func Blank(dataDir string) (string, error) {
	dir := filepath.Join(dataDir, "blank")
	return dir, os.MkdirAll(dir, 0o700)
}

// Bundles lists those that every session can use. A copy may bring more.
func (s *Service) Bundles(c Caller) ([]host.Bundle, error) {
	if err := c.needOwner(); err != nil {
		return nil, err
	}
	dir, err := Blank(s.DataDir)
	if err != nil {
		return nil, err
	}
	report, err := s.Workspace(dir).WithRuntimeBuilder(s.Runtime).Inspect()
	return report.Bundles, err
}

// Demos lists those that the caller can open.
func (s *Service) Demos(ctx context.Context, c Caller) ([]copies.DemoInfo, error) {
	if err := c.needOwner(); err != nil || !s.Playground || c.Admin {
		return copies.Demos(), err
	}
	t, err := s.tenant(ctx, c, c.Tenant)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(copies.Demos()), func(d copies.DemoInfo) bool { return !slices.Contains(t.Demos, d.Name) }), nil
}
