package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/conf"
)

const (
	// startPatience is how long Open and Reload wait for plugins and servers. A slower one adds its tools when it is ready.
	startPatience = 5 * time.Second
	// closePatience is how long Close waits for cancelled calls to end.
	closePatience = 5 * time.Second
)

// setup is what one reading of the files gave.
type setup struct {
	fixed     []*entry
	sources   []*source
	chain     hooks.Chain
	policy    string
	hookFiles []*conf.File
	calls     sync.WaitGroup
}

// prepare makes a setup of what was read. It starts nothing.
func (w *Workspace) prepare(d *declarations) (*setup, error) {
	if len(d.problems) > 0 {
		return nil, configError(d.problems)
	}
	s := &setup{fixed: slices.Clone(w.native), chain: slices.Concat(w.runtime.interceptors, d.hooks), hookFiles: d.hookFiles}
	s.policy = s.chain.Digest()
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
	if err != nil {
		return err
	}
	for _, stray := range w.strayFiles() {
		w.runtime.log.Warn(stray.String())
	}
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
		closeSources(s.sources)
		return err
	}
	if !w.recipe.lazy {
		w.warnOfIdleHooks(s)
	}
	return nil
}

func awaitPatiently(ctx context.Context, sources []*source) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	await(ctx, sources)
}

// Reload reads the files again, and swaps in what they now say. Calls in flight
// finish under the hooks that they started with. Plugins and servers whose
// entry and program are unchanged keep running, and one whose replacement does not start stays.
//
// On an error, of the kinds that Open gives, nothing changes. A hooks file that
// has vanished or emptied is such an error, since it may be half written.
func (w *Workspace) Reload(ctx context.Context) error {
	return w.reload(ctx, func() bool { return true })
}

var errUnsettled = errors.New("the files were written to as they were read")

// reload asks settled, once the files are read, whether to go on with them.
func (w *Workspace) reload(ctx context.Context, settled func() bool) error {
	w.reloading.Lock()
	defer w.reloading.Unlock()
	old, err := w.enter()
	if err != nil {
		return err
	}
	old.calls.Done()

	d := w.discover()
	if !settled() {
		return errUnsettled
	}
	w.mu.Lock()
	w.seen = d.stamps
	w.mu.Unlock()
	d.problems = append(d.problems, lostHooks(old.hookFiles, d.hookFiles)...)
	s, err := w.prepare(d)
	if err != nil {
		return err
	}
	fresh := slices.Clone(s.sources)
	w.inherit(ctx, s, old.setup)
	if err := w.swap(ctx, s); err != nil {
		closeSources(fresh)
		return err
	}
	closeSources(without(fresh, s.sources))

	for _, source := range s.sources {
		source.Retry() // whatever changed may be what it lacked, such as consent
		if !w.recipe.lazy {
			source.start()
		}
	}
	w.warnOfIdleHooks(s)
	return nil
}

// lostHooks finds the files that said which hooks there are, and no longer do.
func lostHooks(before, now []*conf.File) (problems []conf.Problem) {
	for i, f := range before {
		if f.Root.Get("hooks").IsList() && !now[i].Root.Get("hooks").IsList() && len(now[i].Problems) == 0 {
			problems = append(problems, conf.Problem{
				Origin: conf.Origin{File: f.Path}, Message: `its list of hooks is gone: to remove them all, write "hooks": []`,
			})
		}
	}
	return problems
}

// inherit puts old's sources into s wherever they are unchanged, or work while their replacements do not.
func (w *Workspace) inherit(ctx context.Context, s, old *setup) {
	replaced := map[*source]*source{}
	for i, next := range s.sources {
		j := slices.IndexFunc(old.sources, func(prior *source) bool { return prior.Program().String() == next.Program().String() })
		switch {
		case j < 0:
		case old.sources[j].sameAs(next):
			s.sources[i] = old.sources[j]
		case w.serving(old.sources[j]):
			replaced[next] = old.sources[j]
		}
	}
	awaitPatiently(ctx, slices.Collect(maps.Keys(replaced)))
	for i, next := range s.sources {
		if prior := replaced[next]; prior != nil && next.Err() != nil {
			w.runtime.log.Warn(fmt.Sprintf("%s goes on as it was, since its new version did not start", next.Program()))
			s.sources[i] = prior
		}
	}
}

// swap makes s the view, and retires the one before it.
func (w *Workspace) swap(ctx context.Context, s *setup) error {
	w.mu.Lock()
	old := w.view
	err := context.Cause(ctx)
	if old == nil {
		err = ErrClosed
	}
	if err == nil {
		err = w.publish(s, w.lease.Replace)
	}
	if err == nil {
		w.retire(old.setup, s.sources)
	}
	w.mu.Unlock()
	w.notify()
	return err
}

// retire closes a setup's sources, but for those kept, once no call can use
// them: neither its own, nor those of any earlier setup. The caller holds w.mu.
func (w *Workspace) retire(s *setup, kept []*source) {
	earlier, done := w.retired, make(chan struct{})
	w.retired = done
	go func() {
		defer close(done)
		w.drain(s)
		if earlier != nil {
			<-earlier
		}
		closeSources(without(s.sources, kept))
	}()
}

func (w *Workspace) drain(s *setup) {
	ended := make(chan struct{})
	go func() {
		s.calls.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-w.life.Done():
	}
	select {
	case <-ended:
	case <-time.After(closePatience):
		w.runtime.log.Warn("closing with a call that ignores its cancellation", "workspace", w.root)
	}
}

func without(sources, others []*source) []*source {
	return slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return slices.Contains(others, s) })
}
