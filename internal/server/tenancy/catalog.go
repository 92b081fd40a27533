package tenancy

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/copies"
)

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
