package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/hooks"
)

const (
	// startPatience is how long Open waits for plugins. A slower one adds its tools when it is ready.
	startPatience = 5 * time.Second
	// closePatience is how long Close waits for cancelled calls to end.
	closePatience = 5 * time.Second
)

// Workspace is an open directory with its tools and its policy. It is safe for concurrent use.
type Workspace struct {
	root    string
	recipe  WorkspaceBuilder
	runtime *Runtime
	native  []*entry
	life    context.Context // ends at Close
	end     context.CancelFunc

	mu       sync.Mutex // never held while a hook or a tool runs
	view     *view      // nil once closed
	lease    *audience.Lease
	watchers map[*func()]bool

	closing  sync.Once
	closeErr error
}

// setup is what one reading of the files gave.
type setup struct {
	fixed   []*entry
	sources []*source
	chain   hooks.Chain
	policy  string
	calls   sync.WaitGroup
}

// view is all that a call can reach. It never changes: a new one takes its place.
type view struct {
	*setup
	tools map[string]*entry
}

// Root returns the workspace's canonical directory.
func (w *Workspace) Root() string { return w.root }

func (w *Workspace) load(ctx context.Context) error {
	d := w.discover()
	if len(d.problems) > 0 {
		return configError(d.problems)
	}
	for _, stray := range w.strayFiles() {
		w.runtime.log.Warn(stray.String())
	}
	s := &setup{fixed: slices.Clone(w.native), chain: slices.Concat(w.runtime.interceptors, d.hooks)}
	s.policy = s.chain.Digest()
	for _, t := range d.tools {
		e, err := newEntry(t, provenance{"declared", t.Program(), t.Digest()})
		if err != nil {
			return err
		}
		s.fixed = append(s.fixed, e)
	}
	for _, p := range d.plugins {
		source := w.newSource(p, "plugin:"+p.Program().Name)
		source.joined = !w.recipe.lazy
		s.sources = append(s.sources, source)
	}

	if !w.recipe.lazy {
		patient, cancel := context.WithTimeout(ctx, startPatience)
		await(patient, s.sources)
		cancel()
	}
	err := context.Cause(ctx)
	if err == nil {
		w.mu.Lock()
		err = w.publish(s, w.lease.Claim)
		w.mu.Unlock()
	}
	if err != nil {
		w.end()
		closeSources(s.sources)
		return err
	}
	if !w.recipe.lazy {
		w.warnOfIdleHooks(s)
	}
	return nil
}

// publish claims a setup's names and makes it the view, or does neither. The caller holds w.mu.
func (w *Workspace) publish(s *setup, claim func([]audience.Claim) error) error {
	own := slices.Clone(s.fixed)
	for _, source := range s.sources {
		if source.joined {
			own = append(own, source.entries...)
		}
	}
	if err := claim(claimsOf(own)); err != nil {
		return err
	}
	w.view = &view{s, map[string]*entry{}}
	for _, e := range append(own, w.runtime.globals...) {
		if w.recipe.roster.Offers(e.info.Name) {
			w.view.tools[e.info.Name] = e
		}
	}
	return nil
}

// enter returns the current view, which stays usable until the caller says v.calls.Done().
func (w *Workspace) enter() (*view, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.view == nil {
		return nil, ErrClosed
	}
	w.view.calls.Add(1)
	return w.view, nil
}

// Tools lists what the workspace offers, by name. Until ctx ends it waits for
// plugins that are starting for the first time, and then it lists what there is.
func (w *Workspace) Tools(ctx context.Context) []ToolInfo {
	v, err := w.enterAfter(ctx, func(*source) bool { return true })
	if err != nil {
		return nil
	}
	defer v.calls.Done()
	infos := make([]ToolInfo, 0, len(v.tools))
	for _, e := range v.tools {
		infos = append(infos, e.info)
	}
	slices.SortFunc(infos, func(a, b ToolInfo) int { return strings.Compare(a.Name, b.Name) })
	return infos
}

// enterAfter is enter, once the wanted sources have had their first start.
func (w *Workspace) enterAfter(ctx context.Context, wanted func(*source) bool) (*view, error) {
	v, err := w.enter()
	if err != nil {
		return nil, err
	}
	defer v.calls.Done()
	sources := slices.DeleteFunc(slices.Clone(v.sources), func(s *source) bool { return !wanted(s) })
	await(ctx, sources)
	w.join(sources)
	return w.enter()
}

// OnChange has fn called whenever the list of tools may have changed, until stop is called. fn must not block.
func (w *Workspace) OnChange(fn func()) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watchers[&fn] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.watchers, &fn)
	}
}

func (w *Workspace) notify() {
	w.mu.Lock()
	watchers := slices.Collect(maps.Keys(w.watchers))
	w.mu.Unlock()
	for _, fn := range watchers {
		(*fn)()
	}
}

// Close releases the workspace's names, cancels its calls, stops its plugins and closes its tools.
func (w *Workspace) Close() error {
	w.closing.Do(func() {
		w.stop()
		w.runtime.detach(w)
		w.closeErr = together(closersOf(w.native))
		if w.recipe.shared == nil {
			w.closeErr = errors.Join(w.closeErr, w.runtime.Close())
		}
	})
	return w.closeErr
}

func (w *Workspace) stop() {
	w.mu.Lock()
	v := w.view
	w.view = nil
	w.lease.Release()
	w.mu.Unlock()

	w.end()
	ended := make(chan struct{})
	go func() {
		v.calls.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(closePatience):
		w.runtime.log.Warn("closing with a call that ignores its cancellation", "workspace", w.root)
	}
	closeSources(v.sources)
}
