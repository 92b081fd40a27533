package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/tool"
)

// provider is a long-lived program that says which tools it has, each time it comes up.
type provider interface {
	Program() launch.Program
	Digest() string
	Start(ctx context.Context, offer func([]tool.Tool)) error
	Err() error
	Close()
}

// source is a provider's place in a workspace.
type source struct {
	provider
	start   func()
	settled chan struct{} // closed when the first start has succeeded or failed

	// Guarded by the workspace's lock.
	entries  []*entry
	disabled error
}

func (w *Workspace) newSource(p provider, label string) *source {
	s := &source{provider: p, settled: make(chan struct{})}
	from := provenance{label, p.Program(), p.Digest()}
	s.start = sync.OnceFunc(func() {
		go func() {
			defer close(s.settled)
			_ = p.Start(w.life, func(tools []tool.Tool) { w.offer(s, tools, from) }) // it logs its own failure
		}()
	})
	return s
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

// offer takes a source's tools. If they are malformed, or a name is taken, that source alone is disabled.
func (w *Workspace) offer(s *source, tools []tool.Tool, from provenance) {
	entries, err := newEntries(tools, from)
	w.mu.Lock()
	inView := w.view != nil && slices.Contains(w.view.sources, s)
	if s.entries = entries; inView && err == nil {
		err = w.publish(w.view.setup, w.lease.Replace)
	}
	if err != nil {
		if s.entries, s.disabled = nil, err; inView {
			_ = w.publish(w.view.setup, w.lease.Replace) // giving up names is never refused
		}
	}
	w.mu.Unlock()

	if err != nil {
		w.runtime.log.Warn(fmt.Sprintf("%s is disabled: %v", s.Program(), err))
		go s.Close() // Close waits for the goroutine that called us
	}
	if inView {
		w.notify()
	}
}

// trouble says why a source has no tools to give, if it has failed.
func (w *Workspace) trouble(s *source) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(s.disabled, s.Err())
}

func closeSources(sources []*source) {
	var wg sync.WaitGroup
	for _, s := range sources {
		wg.Go(s.Close)
	}
	wg.Wait()
}
