package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/stamp"
)

// Workspace is an open directory with its tools and its policy. It is safe for concurrent use.
type Workspace struct {
	root    string
	recipe  WorkspaceBuilder
	runtime *Runtime
	native  []*entry
	engine  engine
	minted  atomic.Bool     // a conversation has been asked for
	life    context.Context // ends at Close
	end     context.CancelFunc

	mu       sync.Mutex // never held while a hook or a tool runs
	view     *view      // nil once closed
	lease    *audience.Lease
	watchers map[*func()]bool
	changed  bool        // the watchers have yet to hear of a change
	stale    atomic.Bool // the last reload failed
	seen     stamp.Set   // the files, as they were when last read

	calls     sync.WaitGroup // in flight
	retiring  sync.WaitGroup // sources on their way out
	reloading sync.Mutex
	closing   sync.Once
	closeErr  error
}

// view is all that a call can reach. It never changes: a new one takes its place.
type view struct {
	*setup
	tools  map[string]*entry
	hidden []string
}

// Root returns the workspace's canonical directory.
func (w *Workspace) Root() string { return w.root }

// publish claims a setup's names and makes it the view, or does neither. The caller holds w.mu.
func (w *Workspace) publish(s *setup, claim func([]audience.Claim) error) error {
	claimed, bridged := slices.Clone(s.fixed), []*entry(nil)
	for _, source := range s.sources {
		serving := cmp.Or(source.standIn, source)
		switch {
		case !source.joined:
		case source.from.bridged(): // a server's names are its open's own affair
			bridged = append(bridged, serving.entries...)
		default:
			claimed = append(claimed, serving.entries...)
		}
	}
	if err := claim(claimsOf(claimed)); err != nil {
		return err
	}
	v := &view{setup: s, tools: map[string]*entry{}}
	for _, e := range slices.Concat(s.ownTools[w.recipe.bundle], claimed, bridged, w.runtime.globals, s.loadSkill) { // a bundle's gives way
		if w.recipe.offers(e.info) && (s.own == nil || s.own.Offers(e.info.Name)) {
			v.tools[e.info.Name] = e
		} else {
			v.hidden = append(v.hidden, e.info.Name)
		}
	}
	w.changed = w.changed || w.view != nil && !v.listsAs(w.view)
	w.view = v
	return nil
}

// listsAs reports whether a client would see no difference between two views.
func (v *view) listsAs(other *view) bool {
	return reflect.DeepEqual(v.Templates, other.Templates) && reflect.DeepEqual(v.Skills, other.Skills) &&
		maps.EqualFunc(v.tools, other.tools, func(a, b *entry) bool { return reflect.DeepEqual(v.infoOf(a), other.infoOf(b)) })
}

func (v *view) infoOf(e *entry) ToolInfo {
	info := e.info
	if info.OutputSchema != nil && v.chain.Reviews(hooks.Request{Tool: info.Name, Like: e.alias}) {
		info.OutputSchema = nil // a client would refuse a result that a hook has replaced with text
	}
	return info
}

func (w *Workspace) current() (*view, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.view == nil {
		return nil, ErrClosed
	}
	return w.view, nil
}

// enter returns the current view for a call to the named tool, which stays usable until leave.
// The context ends when the workspace starts to close.
func (w *Workspace) enter(ctx context.Context, name string) (_ *view, _ context.Context, leave func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.view == nil {
		return nil, nil, nil, ErrClosed
	}
	var provider *source
	if e := w.view.tools[name]; e != nil && e.source != nil {
		provider = e.source
		provider.calls.Add(1)
	}
	w.calls.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(w.life, func() { cancel(ErrClosed) })
	return w.view, ctx, func() {
		unlink()
		cancel(nil)
		if provider != nil {
			provider.calls.Done()
		}
		w.calls.Done()
	}, nil
}

// Tools lists what the workspace offers, by name. Until ctx ends it waits for
// plugins and servers that are starting for the first time, and then it lists what there is.
// A run is also offered spawn and read_result, which nobody else can call.
func (w *Workspace) Tools(ctx context.Context) []ToolInfo { return w.list(ctx, Request{}) }

func (w *Workspace) list(ctx context.Context, caller Request) []ToolInfo {
	if v, err := w.current(); err == nil {
		w.need(ctx, v.sources)
	}
	v, err := w.current()
	if err != nil {
		return nil
	}
	infos := make([]ToolInfo, 0, len(v.tools))
	for _, e := range w.toolsFor(v, caller.bundle) {
		if caller.reaches(e) {
			infos = append(infos, v.infoOf(e))
		}
	}
	slices.SortFunc(infos, func(a, b ToolInfo) int { return strings.Compare(a.Name, b.Name) })
	return infos
}

// OnChange has fn called whenever the tools or the prompts have changed, until stop is called. fn must not block.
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

// notify tells the watchers, if the list of tools has changed since they last heard.
func (w *Workspace) notify() {
	w.mu.Lock()
	var watchers []*func()
	if w.changed {
		watchers, w.changed = slices.Collect(maps.Keys(w.watchers)), false
	}
	w.mu.Unlock()
	for _, fn := range watchers {
		(*fn)()
	}
}

// Close releases the workspace's names, cancels its calls and runs, stops its plugins and servers, and closes its tools.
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
	w.retire(w.view.running()...)
	w.retireHooks(w.view.chain, nil)
	w.view = nil
	w.lease.Release()
	w.mu.Unlock()

	w.end()
	w.drain(&w.calls)
	w.retiring.Wait()
}

// closePatience is how long Close waits for cancelled calls to end.
const closePatience = 5 * time.Second

// drain waits for calls to end: for as long as they take, until the workspace closes.
func (w *Workspace) drain(calls *sync.WaitGroup) {
	ended := make(chan struct{})
	go func() {
		calls.Wait()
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
