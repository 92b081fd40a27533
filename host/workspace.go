package host

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/run/engine"
	"github.com/basisd/basisd/internal/tools/bridge"
)

// Workspace is an open directory with its tools and its policy. It is safe for concurrent use.
type Workspace struct {
	loader  *loader       // reads the files
	catalog *catalog      // holds what they gave
	engine  engine.Engine // Open settles it, and no reload changes it
	used    atomic.Bool   // a conversation has been asked for

	reloading sync.Mutex
	seen      atomic.Pointer[stamp.Set] // the files, as they were when last read
	refusal   atomic.Pointer[error]     // why the last reload failed, if it did

	closing  sync.Once
	closeErr error
}

// Open reads the workspace's files, settles its model, starts its plugins and servers, and claims
// its tools' names. It fails with a [*ConfigError] for a broken file and an
// [*audience.ConflictError] for a name that is taken. ctx bounds the opening, not the workspace's life.
//
// It waits five seconds for plugins and servers. One that does not start, or starts later with a name that is taken,
// costs only its own tools: see [Workspace.Status], and [WorkspaceBuilder.WithStrictStart] to have Open fail instead.
func (b WorkspaceBuilder) Open(ctx context.Context) (*Workspace, error) {
	owned := slices.Concat(b.native, b.private.tools)
	owned.hold()
	w, err := b.open(ctx)
	if err != nil {
		_ = owned.abandon() // the reason for the failure matters more
	}
	return w, err
}

func (b WorkspaceBuilder) open(ctx context.Context) (*Workspace, error) {
	l, err := b.newLoader()
	if err != nil {
		return nil, err
	}
	d := l.discover()
	s, err := l.prepare(d)
	if err != nil {
		return nil, err
	}
	w := &Workspace{loader: l}
	if w.engine, err = l.settleEngine(ctx, d.configs); err != nil {
		return nil, err
	}
	l.warn(l.unread(d))
	w.seen.Store(new(d.stamps)) // not its address, which would keep all that was read
	w.catalog = newCatalog(l)
	if err = w.startSources(ctx, s.sources); err == nil {
		err = w.catalog.first(s)
	}
	if err != nil {
		w.catalog.retire(s.sources...)
	} else {
		err = l.runtime.attach(w)
	}
	if err != nil {
		w.catalog.close()
		return nil, err
	}
	if !b.lazy && !b.hooksOnly {
		w.catalog.warnOfIdleHooks(s)
	}
	return w, nil
}

func (w *Workspace) startSources(ctx context.Context, all sources) error {
	starting := w.catalog.wake(all)
	if !w.loader.strict {
		starting.awaitBriefly(ctx)
		return context.Cause(ctx)
	}
	starting.await(ctx)
	errs := []error{context.Cause(ctx)}
	for _, s := range starting {
		if status := w.catalog.statusOf(s); status.Starting {
			errs = append(errs, &StartError{status.Kind, status.Name, "it was still starting"})
		} else if status.Trouble != "" {
			errs = append(errs, &StartError{status.Kind, status.Name, status.Trouble})
		}
	}
	return errors.Join(errs...)
}

// Root returns the workspace's canonical directory.
func (w *Workspace) Root() string { return w.loader.site.Root }

// Model returns the model that every run uses. It is zero if the runtime has no provider.
func (w *Workspace) Model() model.Info { return w.engine.Model }

// Tools lists what the workspace offers, by name. Until ctx ends it waits for
// plugins and servers that are starting for the first time, and then it lists what there is.
// A run is also offered spawn and read_result, which nobody else can call.
func (w *Workspace) Tools(ctx context.Context) []ToolInfo { return w.list(ctx, Request{}) }

func (w *Workspace) list(ctx context.Context, caller Request) []ToolInfo {
	if v, err := w.catalog.current(); err == nil {
		w.catalog.need(ctx, v.sources)
	}
	v, err := w.catalog.current()
	if err != nil {
		return nil
	}
	infos := make([]ToolInfo, 0, len(v.tools))
	for _, e := range v.toolsFor(caller.bundle, w.loader.offers) {
		switch info := v.infoOf(e); {
		case !caller.reaches(e):
		case e.listed():
			infos = append(infos, info)
		case caller.runOffers != nil:
			if info.Name = bridge.NameInRuns(info.Name); info.Name != "" && v.tools[info.Name] == nil {
				infos = append(infos, info)
			}
		}
	}
	slices.SortFunc(infos, func(a, b ToolInfo) int { return strings.Compare(a.Name, b.Name) })
	return infos
}

// OnChange has fn called whenever the tools or the prompts have changed, until stop is called. fn must not block.
func (w *Workspace) OnChange(fn func()) (stop func()) { return w.catalog.onChange(fn) }

// Close releases the workspace's names, cancels its calls and runs, stops its plugins and servers, and closes its tools.
func (w *Workspace) Close() error {
	w.closing.Do(func() {
		w.catalog.close()
		w.loader.runtime.detach(w)
		w.closeErr = w.loader.native.close()
		if w.loader.shared == nil {
			w.closeErr = errors.Join(w.closeErr, w.loader.private.tools.close(), w.loader.runtime.Close())
		}
	})
	return w.closeErr
}
