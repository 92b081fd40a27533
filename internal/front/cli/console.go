package cli

import (
	"context"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/questions"
)

// home is the workspace that the console of `basisd dev` shows: what `basisd mcp` would serve here.
func (a *app) home() (*tenancy.Home, error) {
	p, err := a.here()
	inspect := func() (host.Report, error) {
		report, err := p.builder.Inspect()
		if len(p.hooks) == 0 { // no files are read
			return report, err
		}
		if notice := lasting.Find(p.dataDir, p.root, func(...string) {}).Notice(); notice != "" {
			report.Warnings = append(report.Warnings, host.Problem{Message: notice})
		}
		return report, err
	}
	return &tenancy.Home{
		Root: p.root, Inspect: inspect, Waiting: questions.In(p.dataDir),
		Open: func(life context.Context) (*host.Workspace, error) { return a.openServed(life, p, mcpFlags{}) },
	}, err
}
