package cli

import (
	"context"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/questions"
)

// home is the workspace that the console of `basisd dev` shows: what `basisd mcp` would serve here.
func (a *app) home() (*tenancy.Home, error) {
	p, err := a.here()
	return &tenancy.Home{
		Root: p.root, Inspect: p.builder.Inspect, Waiting: questions.In(p.dataDir),
		Open: func(life context.Context) (*host.Workspace, error) { return a.openServed(life, p, mcpFlags{}) },
	}, err
}
