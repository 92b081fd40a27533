package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/engine"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/store/questions"
	"github.com/basisd/basisd/internal/store/recent"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/builtin"
	"github.com/basisd/basisd/internal/tools/kinds"
	"github.com/basisd/basisd/internal/tools/oauth"
	"github.com/basisd/basisd/tool"
)

// loader turns a workspace's files into setups. It never changes, and starts nothing.
type loader struct {
	WorkspaceBuilder
	runtime       *Runtime
	home          string // the folder whose files it reads: the site's root, unless that is in another worktree
	site          launch.Site
	hub           *bridge.Hub
	state         state.Store
	waiting       questions.Folder // "" if a call that nobody can be asked about is simply denied
	answers       []string         // the folders of those two, and of the rulings and notes that hook processes share
	nativeEntries []*entry
	unsafe        []conf.Problem // why a private copy's files must not be read
}

func (b WorkspaceBuilder) newLoader() (*loader, error) {
	if b.shared != nil && b.shared.ledger == nil {
		return nil, errNoRuntime
	}
	if (b.noDiscovery || b.freshOnly) && b.shared != nil {
		return nil, ErrSharedRuntime
	}
	if err := b.roster.Check(); err != nil {
		return nil, fmt.Errorf("the roster: %w", err)
	}
	home, err := folders.Canonical(b.path)
	if err != nil {
		return nil, err
	}
	l := &loader{WorkspaceBuilder: b, runtime: b.shared, home: home, hub: &bridge.Hub{}}
	root, err := l.workDir()
	if err != nil {
		return nil, err
	}
	if l.nativeEntries, err = newEntries(b.native.tools(), provenance{source: "native"}); err != nil {
		return nil, err
	}
	if l.runtime == nil {
		if l.runtime, err = b.private.build(); err != nil {
			return nil, err
		}
	}
	l.site = launch.Site{Root: root, Log: l.runtime.log, Folders: l.runtime.folders, Logins: oauth.Folder(l.runtime.dataDir)}
	l.state = state.OnDisk(l.runtime.dataDir, home)
	if b.codes && b.copy == nil {
		l.waiting = questions.In(l.runtime.dataDir)
		l.answers = []string{string(l.waiting), state.Folder(l.runtime.dataDir), recent.Folder(l.runtime.dataDir)}
	}
	if b.hooksOnly {
		l.site.Rules = new(sync.Map)
	}
	if b.gate != nil {
		l.site.Gate = func(c launch.Consent) error { return guarded(func() error { return b.gate(Entry(c)) }) }
	}
	if b.copy != nil {
		l.unsafe, l.state = l.confine(*b.copy), state.OnDisk(b.copy.Scratch, "") // which goes with the copy
	}
	return l, nil
}

func (l *loader) offers(t ToolInfo) bool {
	if t.Name == loop.ReadResultName { // it only completes other tools' results, so a roster need not list it
		return !l.roster.Hides(t.Name)
	}
	shut := l.noShell && t.Name == builtin.Execute || l.readOnly && t.SideEffect != tool.ReadOnly
	return !shut && l.roster.Offers(t.Name)
}

// setup is what one reading of the files gave.
type setup struct {
	fixed   []*entry
	sources sources
	policy
	guidance
	bundleSet
}

type policy struct {
	chain      chain.Chain
	digest     string
	rules      []string     // the chain's names
	guardFiles []*conf.File // of hooks, and the locks of packages
}

func (l *loader) policyOf(d *declarations) policy {
	all := slices.Concat(l.runtime.interceptors, d.hooks)
	return policy{all, all.Digest(), all.Names(), d.guardFiles}
}

// prepare makes a setup of what was read.
func (l *loader) prepare(d *declarations) (s *setup, err error) {
	if len(d.problems) > 0 {
		return nil, configError(d.problems)
	}
	s = &setup{fixed: slices.Clone(l.nativeEntries), policy: l.policyOf(d)}
	if s.guidance, err = l.newGuidance(d.guide, d.places.Memory); err != nil {
		return nil, err
	}
	if s.bundleSet, err = l.newBundleSet(d.bundles); err != nil {
		return nil, err
	}
	for _, item := range d.items {
		from := provenance{source: item.kind, site: item.site, program: item.Program(), digest: item.site.Digest(item.Digest())}
		if t, ok := item.Entry.(tool.Tool); ok {
			e, err := newEntry(t, from)
			if err != nil {
				return nil, err
			}
			s.fixed = append(s.fixed, e)
		} else if !l.readOnly { // or none of its tools could be offered
			s.sources = append(s.sources, l.newSource(item.Entry.(kinds.Provider), from))
		}
	}
	return s, nil
}

func (l *loader) newSource(p kinds.Provider, from provenance) *source {
	from.source += ":" + from.program.Name
	s := &source{Provider: p, from: from, settled: make(chan struct{})}
	if server, bridged := p.(*bridge.Client); bridged {
		s.from.prefix = server.Prefix()
		server.Join(l.hub)
	} else {
		s.code = stamp.Take(from.site.Code(from.program)...)
	}
	if !l.lazy {
		s.state = waiting
	}
	return s
}

func (l *loader) settleEngine(ctx context.Context, files []model.Config) (engine.Engine, error) {
	choice := l.runtime.models
	choice.Model, choice.Resolved = cmp.Or(l.model, choice.Model), l.resolved
	e, err := choice.Settle(ctx, files)
	if e.Provider != nil && l.resolved != nil && l.resolved.Provider != e.Provider.Name() {
		err = &ProviderMismatchError{*l.resolved, e.Provider.Name()}
	}
	return e, err
}

func (l *loader) warn(problems []Problem) {
	for _, p := range problems {
		l.site.Log.Warn(p.String())
	}
}
