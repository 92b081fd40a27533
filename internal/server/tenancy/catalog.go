package tenancy

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/copies"
)

// InspectOperator reports what the operator's files alone say, as they would to a session with an empty copy.
func (c Config) InspectOperator() (host.Report, error) {
	blank := filepath.Join(c.DataDir, "blank")
	if err := os.MkdirAll(blank, 0o700); err != nil {
		return host.Report{}, err
	}
	return c.Workspace(blank).WithRuntimeBuilder(c.Runtime.WithPackagesFrom(c.DataDir)).Inspect()
}

// Bundles lists those that every session can use. A copy may bring more.
func (s *Service) Bundles(c Caller) ([]host.Bundle, error) {
	if err := c.needOwner(); err != nil {
		return nil, err
	}
	report, err := s.InspectOperator()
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
