package runner

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/records"
)

// Node is the work that this process has in hand.
type Node struct {
	life    context.Context
	working sync.WaitGroup

	mu       sync.Mutex
	draining bool
	runs     map[string]*run // by session
}

type run struct {
	records.Run
	cancel context.CancelFunc
	ended  chan struct{}
	ending atomic.Bool // its last event may have been seen
}

// NewNode returns one whose runs are cancelled when life ends.
func NewNode(life context.Context) *Node { return &Node{life: life, runs: map[string]*run{}} }

// Hold has [Node.Wait] wait for some other work, until done is called.
func (n *Node) Hold() (done func(), err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.draining {
		return nil, ErrDraining
	}
	n.working.Add(1)
	return n.working.Done, nil
}

// Drain refuses all new work.
func (n *Node) Drain() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.draining = true
}

// Draining reports whether Drain has been called.
func (n *Node) Draining() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.draining
}

// Wait waits for the work in hand. Call Drain first.
func (n *Node) Wait() { n.working.Wait() }

// Has reports whether a session's run is here.
func (n *Node) Has(session string) bool { return n.runOf(session) != nil }

func (n *Node) runOf(session string) *run {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.runs[session]
}

// Count counts a tenant's runs here or, for "", everyone's.
func (n *Node) Count(tenant string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.count(tenant)
}

func (n *Node) count(tenant string) (going int) {
	for _, r := range n.runs {
		if (tenant == "" || r.Tenant == tenant) && !r.ending.Load() {
			going++
		}
	}
	return going
}

// claim takes a session's one place for a run here. finish gives it back.
func (n *Node) claim(order records.Run, allow func(going int) error) (context.Context, *run, error) {
	// Whoever has seen a run's last event may send at once, while that run is still letting go.
	if last := n.runOf(order.Session); last != nil && last.ending.Load() {
		<-last.ended
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.draining {
		return nil, nil, ErrDraining
	} else if n.runs[order.Session] != nil {
		return nil, nil, agent.ErrBusy
	} else if err := allow(n.count(order.Tenant)); err != nil {
		return nil, nil, err
	}
	life, cancel := context.WithCancel(n.life)
	r := &run{Run: order, cancel: cancel, ended: make(chan struct{})}
	n.runs[r.Session] = r
	n.working.Add(1)
	return life, r, nil
}

func (n *Node) finish(r *run) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.runs, r.Session)
	r.cancel()
	close(r.ended)
	n.working.Done()
}

func (r *run) markEnding() { r.ending.Store(true) }
