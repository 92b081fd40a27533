package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// provider is a long-lived program that says which tools it has, each time it comes up.
type provider interface {
	Program() launch.Program
	Digest() string
	Start(ctx context.Context, offer func([]tool.Tool) error) error
	Err() error
	Retry()
	Close()
}

// source is a provider's place in a workspace.
type source struct {
	provider
	from    provenance
	code    stamp.Set // a plugin's program, as it was before it started
	start   func()
	settled chan struct{} // closed when the first start has succeeded or failed

	calls sync.WaitGroup // in flight to its tools

	// Guarded by the workspace's lock.
	entries []*entry
	joined  bool    // its entries are in the view, and each new offer goes straight there
	standIn *source // its earlier version, which serves until this one has started
	refusal error   // why its first offer could not join
}

func (w *Workspace) newSource(p provider, from provenance) *source {
	from.program, from.digest = p.Program(), p.Digest()
	s := &source{provider: p, from: from, settled: make(chan struct{}), joined: !w.recipe.lazy}
	if !from.bridged() {
		s.code = stamp.Take(w.site().Code(from.program)...)
	}
	s.start = sync.OnceFunc(func() {
		go func() {
			defer close(s.settled)
			err := p.Start(w.life, func(tools []tool.Tool) error { return w.offer(s, tools) }) // it logs its own failure
			w.mu.Lock()
			stoodIn := s.standIn != nil && w.inView(s)
			w.mu.Unlock()
			if err != nil && stoodIn {
				w.runtime.log.Warn(fmt.Sprintf("%s goes on as it was until its new version starts; if the two cannot run at once, restart basisd", from.program))
			}
		}()
	})
	return s
}

// mayHave reports whether the source could be the one to provide a tool.
func (s *source) mayHave(name string) bool {
	return strings.HasPrefix(name, s.from.prefix) && strings.HasPrefix(name, bridge.NamePrefix) == s.from.bridged()
}

// await starts sources, and waits until they have settled or ctx ends.
func await(ctx context.Context, sources []*source) {
	for _, s := range sources {
		s.start()
	}
	for _, s := range sources {
		select {
		case <-s.settled:
		case <-ctx.Done():
		}
	}
}

// need waits for sources' first start, and adds those that start on first use. It goes
// in the manifest's order, so that a contested name never falls to whichever was quicker.
func (w *Workspace) need(ctx context.Context, sources []*source) {
	await(ctx, sources)
	w.mu.Lock()
	for _, s := range sources {
		if s.joined || !w.inView(s) {
			continue
		}
		s.joined = true
		if s.refusal = w.publish(w.view.setup, w.lease.Claim); s.refusal != nil {
			s.entries = nil
			if w.private() != nil { // whose user may not be told
				w.runtime.log.Warn(fmt.Sprintf("%s is not running: %v", s.from.program, s.refusal))
			}
		}
	}
	w.mu.Unlock()
	w.notify()
}

func (w *Workspace) inView(s *source) bool {
	return w.view != nil && slices.Contains(w.view.running(), s)
}

// offer takes a source's tools. If they are malformed, or a name is taken, that source alone is left with none.
func (w *Workspace) offer(s *source, tools []tool.Tool) error {
	entries, err := newEntries(tools, s.from)
	for _, e := range entries {
		e.source = s
	}
	defer w.notify()
	w.mu.Lock()
	defer w.mu.Unlock()
	s.entries, s.refusal = entries, nil
	if !s.joined || !w.inView(s) {
		return err
	}
	standIn := s.standIn
	s.standIn = nil
	if err == nil {
		err = w.publish(w.view.setup, w.lease.Replace)
	}
	if err != nil {
		s.entries, s.standIn = nil, standIn
		_ = w.publish(w.view.setup, w.lease.Replace) // it asks for no name that it does not hold
	} else if standIn != nil {
		w.retire(standIn)
	}
	return err
}

// trouble says why a source has no tools to give, if it has failed.
func (w *Workspace) trouble(s *source) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.told(s.from.program, cmp.Or(s.refusal, s.Err()))
}

func (w *Workspace) hasJoined(s *source) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.joined
}

// retire closes sources that are out of the view, each once its calls have ended.
func (w *Workspace) retire(sources ...*source) {
	for _, s := range sources {
		w.retiring.Go(func() {
			w.drain(&s.calls)
			s.Close()
		})
	}
}
