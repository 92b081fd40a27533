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

// Life ends when the workspace starts to close, as it does if its session is deleted.
func (d Desk) Life() context.Context { return d.bench.life }

// Attach returns the workspace's attachment of that name, which attach makes if there is none.
func (d Desk) Attach(name string, attach func() Attachment) Attachment {
	b := d.bench
	b.attaching.Lock()
	defer b.attaching.Unlock()
	a := b.attachments[name]
	if a == nil {
		if a = attach(); b.attachments == nil {
			a.Close() // the workspace has closed, and nobody else would
		} else {
			b.attachments[name] = a
		}
	}
	return a
}

func (b *bench) detach() {
	b.attaching.Lock()
	defer b.attaching.Unlock()
	for _, a := range b.attachments {
		a.Close()
	}
	b.attachments = nil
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
