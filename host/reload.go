package host

import (
	"context"
	"errors"
	"slices"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/chain"
)

// Reload reads the files again, and swaps in what they now say. Calls in flight
// finish under the hooks that they started with. Plugins and servers whose entry and
// program are unchanged keep running, and one that has changed serves until its new version has started.
// The model stays as Open settled it, and a conversation keeps the system prompt that it was prepared or resumed with.
//
// On an error, of the kinds that Open gives, the tools stay as they were. So do
// the hooks, unless their own files are sound: a new guard never waits on an
// unrelated mistake. A hooks file that has vanished or emptied is an error, since it may be half written.
func (w *Workspace) Reload(ctx context.Context) error {
	starting, err := w.reload(func() bool { return true })
	awaitPatiently(ctx, starting)
	return err
}

var errUnsettled = errors.New("the files were written to as they were read")

// reload asks settled, once the files are read, whether to go on with them. It returns the sources that it has started.
func (w *Workspace) reload(settled func() bool) ([]*source, error) {
	w.reloading.Lock()
	defer w.reloading.Unlock()
	old, err := w.current()
	if err != nil {
		return nil, err
	}
	d := w.discover()
	if !settled() {
		return nil, errUnsettled
	}
	w.mu.Lock()
	w.seen = d.stamps
	w.mu.Unlock()

	lost := lostHooks(old.hookFiles, d.hookFiles)
	d.problems = append(d.problems, lost...)
	s, err := w.prepare(d)
	if err == nil {
		err = w.swap(s)
	}
	w.stale.Store(err != nil)
	if err != nil {
		if len(lost) == 0 && !slices.ContainsFunc(d.hookFiles, func(f *conf.File) bool { return len(f.Problems) > 0 }) {
			_ = w.swap(&setup{old.fixed, slices.Clone(old.sources), w.policyOf(d), old.guidance, old.kits}) // the names are those that it holds
		}
		return nil, err
	}

	var starting []*source
	for _, source := range s.sources {
		source.Retry() // whatever changed may be what it lacked, such as consent
		if w.hasJoined(source) {
			source.start()
			starting = append(starting, source)
		}
	}
	w.warnOfIdleHooks(s)
	w.warn(configError(slices.DeleteFunc(slices.Clone(s.Problems), func(p conf.Problem) bool { return slices.Contains(old.Problems, p) })).Problems)
	return starting, nil
}

// lostHooks finds the files that said which hooks there are, and no longer do.
func lostHooks(before, now []*conf.File) (problems []conf.Problem) {
	listed := func(f *conf.File) bool { return f.Root.Get("hooks").IsList() }
	for _, f := range before {
		stillSays := func(g *conf.File) bool { return g.Scope == f.Scope && (listed(g) || len(g.Problems) > 0) }
		if listed(f) && !slices.ContainsFunc(now, stillSays) {
			problems = append(problems, conf.Problem{
				Origin: conf.Origin{File: f.Path}, Message: `its list of hooks is gone: to remove them all, write "hooks": []`,
			})
		}
	}
	return problems
}

// swap makes s the view, with what it can take over from the one before, and retires the rest.
func (w *Workspace) swap(s *setup) error {
	defer w.notify()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.view == nil {
		return ErrClosed
	}
	before := w.view.running()
	for i, next := range s.sources {
		s.sources[i] = next.succeed(before)
	}
	earlier := w.view.chain
	s.chain = s.chain.Keeping(earlier)
	if err := w.publish(s, w.lease.Replace); err != nil {
		return err
	}
	w.retireHooks(earlier, s.chain)
	after := s.running()
	w.retire(slices.DeleteFunc(before, func(prior *source) bool { return slices.Contains(after, prior) })...)
	return nil
}

// succeed returns the running source that s would be the same as, or else s, with its forerunner standing in.
func (s *source) succeed(running []*source) *source {
	for _, prior := range running {
		a, b := prior.from.program, s.from.program
		switch {
		case a.Kind != b.Kind || a.Name != b.Name:
		case a.Origin.Scope == b.Origin.Scope && prior.from.digest == s.from.digest && prior.code.Equal(s.code):
			return prior
		case prior.joined && len(prior.entries) > 0:
			s.standIn, s.joined = prior, true
		}
	}
	return s
}

func (w *Workspace) retireHooks(earlier, kept chain.Chain) {
	for _, p := range earlier {
		if !slices.Contains(kept, p) {
			w.retiring.Go(p.Retire)
		}
	}
}
