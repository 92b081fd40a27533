package guard

import (
	"context"
	"sync"

	"github.com/basisd/basisd/host"
)

// Warm keeps the hooks of one workspace open between requests, so that its resident hooks stay.
// It reads the files again for each request: no watcher could promise that an edit made a moment ago counts.
type Warm struct {
	mu      sync.Mutex
	current *kept
	closing sync.WaitGroup
}

type kept struct {
	*host.Workspace
	users sync.WaitGroup
}

// Open returns what opening the place would give now. The workspace stays open at least until release.
func (k *Warm) Open(ctx context.Context, p Place) (_ *host.Workspace, release func(), _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	// A reload that fails keeps the last good hooks. A hook process has none, so only opening anew says what it would do.
	if k.current == nil || k.current.Reload(ctx) != nil {
		w, _, err := p.open(ctx)
		if err != nil {
			return nil, nil, err
		}
		k.retire()
		k.current = &kept{Workspace: w}
	}
	k.current.users.Add(1)
	return k.current.Workspace, k.current.users.Done, nil
}

func (k *Warm) retire() {
	if old := k.current; old != nil {
		k.current = nil
		k.closing.Go(func() {
			old.users.Wait()
			_ = old.Close()
		})
	}
}

// Close ends the resident hooks.
func (k *Warm) Close() {
	k.mu.Lock()
	k.retire()
	k.mu.Unlock()
	k.closing.Wait()
}

// open returns the place's hooks.
func (p Place) open(ctx context.Context) (_ *host.Workspace, release func(), _ error) {
	if p.Opened != nil {
		return p.Opened, func() {}, nil
	}
	w, err := p.Builder.WithHooksOnly().Open(ctx)
	return w, func() { _ = w.Close() }, err
}
