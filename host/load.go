package host

import (
	"context"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/chain"
)

// startPatience is how long Open and Reload wait for plugins and servers. A slower one adds its tools when it is ready.
const startPatience = 5 * time.Second

// setup is what one reading of the files gave.
type setup struct {
	fixed   []*entry
	sources []*source
	policy
	guidance
	kits
}

type policy struct {
	chain     chain.Chain
	digest    string
	hookFiles []*conf.File
}

func (w *Workspace) policyOf(d *declarations) policy {
	all := slices.Concat(w.runtime.interceptors, d.hooks)
	return policy{all, all.Digest(), d.hookFiles}
}

// running returns the sources, and those that stand in for them. The caller holds the workspace's lock.
func (s *setup) running() []*source {
	all := slices.Clone(s.sources)
	for _, source := range s.sources {
		if source.standIn != nil {
			all = append(all, source.standIn)
		}
	}
	return all
}

// prepare makes a setup of what was read. It starts nothing.
func (w *Workspace) prepare(d *declarations) (*setup, error) {
	if len(d.problems) > 0 {
		return nil, configError(d.problems)
	}
	guidance, err := w.newGuidance(d.guide, d.places.Memory)
	if err != nil {
		return nil, err
	}
	kits, err := w.newKits(d.bundles)
	if err != nil {
		return nil, err
	}
	s := &setup{fixed: slices.Clone(w.native), policy: w.policyOf(d), guidance: guidance, kits: kits}
	for _, t := range d.tools {
		e, err := newEntry(t, provenance{source: "declared", program: t.Program(), digest: t.Digest()})
		if err != nil {
			return nil, err
		}
		s.fixed = append(s.fixed, e)
	}
	if w.recipe.readOnly {
		return s, nil // none of their tools could be offered
	}
	for _, p := range d.plugins {
		s.sources = append(s.sources, w.newSource(p, provenance{source: "plugin:" + p.Program().Name}))
	}
	for _, server := range d.servers {
		s.sources = append(s.sources, w.newSource(server, provenance{source: "mcp:" + server.Program().Name, prefix: server.Prefix()}))
	}
	return s, nil
}

func (w *Workspace) load(ctx context.Context) error {
	d := w.discover()
	s, err := w.prepare(d)
	if err == nil {
		w.engine, err = w.newEngine(ctx, d.configs)
	}
	if err != nil {
		w.end()
		return err
	}
	w.warn(append(w.strayFiles(), configError(d.guide.Problems).Problems...))
	if !w.recipe.lazy {
		awaitPatiently(ctx, s.sources)
	}
	if err = context.Cause(ctx); err == nil {
		w.mu.Lock()
		w.seen = d.stamps
		err = w.publish(s, w.lease.Claim)
		w.mu.Unlock()
	}
	if err != nil {
		w.end()
		w.retire(s.sources...)
		w.retiring.Wait()
		return err
	}
	if !w.recipe.lazy && !w.recipe.hooksOnly {
		w.warnOfIdleHooks(s)
	}
	return nil
}

func (w *Workspace) warn(problems []Problem) {
	for _, p := range problems {
		w.runtime.log.Warn(p.String())
	}
}

func awaitPatiently(ctx context.Context, sources []*source) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	await(ctx, sources)
}
