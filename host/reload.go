package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/config/stamp"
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
	starting.awaitBriefly(ctx)
	return err
}

// reload asks settled, once the files are read, whether to go on with them. It returns the sources that it has started.
func (w *Workspace) reload(settled func() bool) (sources, error) {
	w.reloading.Lock()
	defer w.reloading.Unlock()
	old, err := w.catalog.current()
	if err != nil {
		return nil, err
	}
	d := w.loader.discover()
	if !settled() {
		return nil, stamp.ErrUnsettled
	}
	w.seen.Store(new(d.stamps))

	lost := lostGuards(old.guardFiles, d.guardFiles)
	d.problems = slices.Concat(d.problems, lost, d.pins.lost(old.sources))
	s, err := w.loader.prepare(d)
	if err == nil {
		err = w.catalog.swap(s)
	}
	w.catalog.repin(d.pins)
	if err != nil {
		w.refusal.Store(&err)
		if len(lost) == 0 && !slices.ContainsFunc(d.guardFiles, func(f *conf.File) bool { return len(f.Problems) > 0 }) {
			// It cannot fail: the names are those that the workspace holds.
			_ = w.catalog.swap(&setup{old.fixed, slices.Clone(old.sources), w.loader.policyOf(d), old.guidance, old.bundleSet})
		}
		return nil, err
	}
	w.refusal.Store(nil)

	starting := w.catalog.wake(s.sources)
	if !w.loader.hooksOnly {
		w.catalog.warnOfIdleHooks(s)
	}
	fresh := slices.DeleteFunc(slices.Clone(s.Problems), func(p conf.Problem) bool { return slices.Contains(old.Problems, p) })
	w.loader.warn(configError(fresh).Problems)
	return starting, nil
}

// toEmpty says, for each list that brings hooks, how to have none.
var toEmpty = map[string]string{"hooks": "write `schema: 1` and `hooks: []`", packages.Key: "use `basisd packages remove`"}

// lostGuards finds the files that said which hooks or packages there are, and no longer do.
func lostGuards(before, now []*conf.File) (problems []conf.Problem) {
	for _, f := range before {
		for list, remedy := range toEmpty {
			stillSays := func(g *conf.File) bool { return g.Scope == f.Scope && (g.Root.Get(list) != nil || len(g.Problems) > 0) }
			if was := f.Root.Get(list); (was.IsList() || was.Len() > 0) && !slices.ContainsFunc(now, stillSays) {
				message := fmt.Sprintf("its list of %s is gone: to remove them all, %s", list, remedy)
				problems = append(problems, conf.Problem{Origin: conf.Origin{File: f.Path}, Message: message})
			}
		}
	}
	return problems
}
