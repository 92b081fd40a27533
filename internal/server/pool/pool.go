// Package pool keeps costly things, such as workspaces, open while they are in use and for a while after.
package pool

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrClosed is a pool that has been closed.
var ErrClosed = errors.New("the pool is closed")

// Value is what a pool keeps.
type Value interface {
	comparable
	Close() error
}

// Pool has at most one open value for each key. It is safe for concurrent use.
type Pool[T Value] struct {
	idleAfter time.Duration
	open      sync.WaitGroup // the entries, until they have closed

	mu      sync.Mutex
	entries map[string]*entry[T] // nil once closed
}

type entry[T any] struct {
	end    context.CancelFunc
	opened chan struct{} // closed once value and err are set
	value  T
	err    error

	// Guarded by the pool's lock.
	users int
	idle  *time.Timer
}

// New returns a pool that closes a value when it has had no user for idleAfter.
func New[T Value](idleAfter time.Duration) *Pool[T] {
	return &Pool[T]{idleAfter: idleAfter, entries: map[string]*entry[T]{}}
}

// Use returns a key's value, which stays open until release unless it is evicted. If there is none it calls open, for
// all who ask meanwhile, with a context that ends when the value starts to close. After a failure the next user tries again.
func (p *Pool[T]) Use(ctx context.Context, key string, open func(life context.Context) (T, error)) (value T, release func(), err error) {
	e := p.enter(key, open)
	if e == nil {
		return value, nil, ErrClosed
	}
	select {
	case <-e.opened:
		value, err = e.value, e.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	release = func() { p.leave(key, e) }
	if err != nil {
		release()
	}
	return value, release, err
}

func (p *Pool[T]) enter(key string, open func(context.Context) (T, error)) *entry[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.entries == nil {
		return nil
	}
	e := p.entries[key]
	if e == nil {
		life, end := context.WithCancel(context.Background())
		e = &entry[T]{end: end, opened: make(chan struct{})}
		p.entries[key] = e
		p.open.Add(1)
		go func() {
			defer close(e.opened)
			e.value, e.err = open(life)
			if e.err != nil && p.remove(key, func(now *entry[T]) bool { return now == e }) != nil {
				go p.close(e)
			}
		}()
	}
	e.users++
	if e.idle != nil {
		e.idle.Stop()
	}
	return e
}

func (p *Pool[T]) leave(key string, e *entry[T]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.users--; e.users == 0 && p.entries[key] == e {
		unused := func(now *entry[T]) bool { return now == e && e.users == 0 }
		e.idle = time.AfterFunc(p.idleAfter, func() { p.close(p.remove(key, unused)) })
	}
}

// remove takes a key's entry out if it is due, which is asked under the lock. Whoever gets it must close it.
func (p *Pool[T]) remove(key string, due func(*entry[T]) bool) *entry[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.entries[key]
	if e == nil || !due(e) {
		return nil
	}
	delete(p.entries, key)
	return e
}

func (p *Pool[T]) close(e *entry[T]) {
	if e == nil {
		return
	}
	defer p.open.Done()
	e.end()
	if e.idle != nil {
		e.idle.Stop()
	}
	<-e.opened
	if e.err == nil {
		_ = e.value.Close() // there is nobody to tell
	}
}

// Evict closes a key's value, whoever is using it.
func (p *Pool[T]) Evict(key string) { p.close(p.remove(key, func(*entry[T]) bool { return true })) }

// Retire is Evict for one value. It spares a newer one, which someone who found the same fault may have opened.
func (p *Pool[T]) Retire(key string, value T) {
	p.close(p.remove(key, func(e *entry[T]) bool { return e.isOpen() && e.value == value }))
}

// isOpen is for an entry in the map, which one that failed has left by the time that opened is closed.
func (e *entry[T]) isOpen() bool {
	select {
	case <-e.opened:
		return true
	default:
		return false
	}
}

// Values returns those that have finished opening.
func (p *Pool[T]) Values() (values []T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.entries {
		if e.isOpen() {
			values = append(values, e.value)
		}
	}
	return values
}

// Close closes every value, and waits for that.
func (p *Pool[T]) Close() {
	p.mu.Lock()
	for _, e := range p.entries {
		go p.close(e)
	}
	p.entries = nil
	p.mu.Unlock()
	p.open.Wait()
}
