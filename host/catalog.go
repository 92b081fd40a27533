package host

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/policy/chain"
)

// closeTimeout is how long Close waits for cancelled calls to end.
const closeTimeout = 5 * time.Second

// catalog holds a workspace's current view, with its names in the ledger, and stops what leaves it.
type catalog struct {
	*loader
	life context.Context // ends at close
	end  context.CancelFunc

	mu       sync.Mutex // never held while a hook or a tool runs
	view     *view      // nil before the first setup, and once closed
	lease    *audience.Lease
	watchers map[*func()]bool
	changed  bool // the watchers have yet to hear of a change

	calls    sync.WaitGroup // in flight
	retiring sync.WaitGroup // sources and hooks on their way out
}

// view is all that a call can reach. It never changes: a new one takes its place.
type view struct {
	*setup
	tools  map[string]*entry
	hidden []string
}

func newCatalog(l *loader) *catalog {
	c := &catalog{loader: l, lease: l.runtime.ledger.Lease(l.site.Root), watchers: map[*func()]bool{}}
	c.life, c.end = context.WithCancel(context.Background())
	l.hub.Servers, l.hub.Offered, l.hub.Start = c.servers, c.bridgedTools, c.startServers
	return c
}

// publish claims a setup's names and makes it the view, or does neither. The caller holds the lock.
func (c *catalog) publish(s *setup, claim func([]audience.Claim) error) error {
	claimed, bridged := slices.Clone(s.fixed), []*entry(nil)
	for _, source := range s.sources {
		switch entries := cmp.Or(source.previous, source).entries; {
		case source.state == dormant:
		case source.from.bridged(): // no other tool can have its prefix, so it claims nothing
			bridged = append(bridged, entries...)
		default:
			claimed = append(claimed, entries...)
		}
	}
	claimed = withoutOutranked(claimed)
	if err := claim(claimsOf(claimed)); err != nil {
		return err
	}
	v := &view{setup: s, tools: map[string]*entry{}}
	// The last with a name has it.
	for _, e := range slices.Concat(s.bundleTools[c.bundle], claimed, bridged, c.runtime.globals, s.loadSkill) {
		if c.offers(e.info) && (s.own == nil || s.own.Offers(e.info.Name)) {
			v.tools[e.info.Name] = e
		} else {
			v.hidden = append(v.hidden, e.info.Name)
		}
	}
	c.changed = c.changed || c.view != nil && !v.listsAs(c.view)
	c.view = v
	return nil
}

// first makes the first view.
func (c *catalog) first(s *setup) error {
	defer c.notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.publish(s, c.lease.Claim)
}

// swap makes s the view, with what it can take over from the one before, and retires the rest.
func (c *catalog) swap(s *setup) error {
	defer c.notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil {
		return ErrClosed
	}
	before, earlier := c.view.sources.running(), c.view.chain
	for i, next := range s.sources {
		s.sources[i] = next.succeed(before)
	}
	s.chain = s.chain.Keeping(earlier)
	if err := c.publish(s, c.lease.Replace); err != nil {
		return err
	}
	c.retireHooks(earlier, s.chain)
	after := s.sources.running()
	c.retire(slices.DeleteFunc(before, func(prior *source) bool { return slices.Contains(after, prior) })...)
	return nil
}

// listsAs reports whether a client would see no difference between two views.
func (v *view) listsAs(other *view) bool {
	return reflect.DeepEqual(v.Templates, other.Templates) && reflect.DeepEqual(v.Skills, other.Skills) &&
		maps.EqualFunc(v.tools, other.tools, func(a, b *entry) bool { return reflect.DeepEqual(v.infoOf(a), other.infoOf(b)) })
}

func (v *view) infoOf(e *entry) ToolInfo {
	info := e.info
	if info.OutputSchema != nil && v.chain.Replaces(hooks.Request{Tool: info.Name, Like: e.alias}) {
		info.OutputSchema = nil // a client would refuse a result that a hook has replaced with text
	}
	return info
}

func (c *catalog) current() (*view, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil {
		return nil, ErrClosed
	}
	return c.view, nil
}

// enter returns the current view for a call to the named tool, which stays usable until leave.
// The context ends when the workspace starts to close.
func (c *catalog) enter(ctx context.Context, name string) (_ *view, _ context.Context, leave func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil {
		return nil, nil, nil, ErrClosed
	}
	var provider *source
	if e := c.view.tools[name]; e != nil && e.source != nil {
		provider = e.source
		provider.calls.Add(1)
	}
	c.calls.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(c.life, func() { cancel(ErrClosed) })
	return c.view, ctx, func() {
		unlink()
		cancel(nil)
		if provider != nil {
			provider.calls.Done()
		}
		c.calls.Done()
	}, nil
}

func (c *catalog) onChange(fn func()) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers[&fn] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, &fn)
	}
}

// notify tells the watchers, if the list of tools has changed since they last heard.
func (c *catalog) notify() {
	c.mu.Lock()
	var watchers []*func()
	if c.changed {
		watchers, c.changed = slices.Collect(maps.Keys(c.watchers)), false
	}
	c.mu.Unlock()
	for _, fn := range watchers {
		(*fn)()
	}
	c.hub.ViewChanged()
}

// retire closes sources that are out of the view, each once its calls have ended.
func (c *catalog) retire(sources ...*source) {
	for _, s := range sources {
		c.retiring.Go(func() {
			c.drain(&s.calls)
			s.Close()
		})
	}
}

func (c *catalog) retireHooks(earlier, kept chain.Chain) {
	for _, p := range earlier {
		if !slices.Contains(kept, p) {
			c.retiring.Go(p.Retire)
		}
	}
}

// close gives the names back, cancels the calls, and waits for everything to stop.
func (c *catalog) close() {
	c.mu.Lock()
	if c.view != nil {
		c.retire(c.view.sources.running()...)
		c.retireHooks(c.view.chain, nil)
	}
	c.view = nil
	c.lease.Release()
	c.mu.Unlock()

	c.end()
	c.drain(&c.calls)
	c.retiring.Wait()
}

// drain waits for calls to end: for as long as they take, until the workspace closes.
func (c *catalog) drain(calls *sync.WaitGroup) {
	ended := make(chan struct{})
	go func() {
		calls.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-c.life.Done():
	}
	select {
	case <-ended:
	case <-time.After(closeTimeout):
		c.site.Log.Warn("closing with a call that ignores its cancellation", "workspace", c.site.Root)
	}
}
