// Package keeper keeps one long-lived thing running, such as a plugin: it
// starts it, notices its end, and starts it again after a growing pause.
package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 30 * time.Second
	longestWait  = 2 * time.Second  // the longest pause that a caller sits out
	steadyAfter  = 10 * time.Second // a life this long wipes out earlier failures
)

// ErrClosed is returned once the Keeper is closed.
var ErrClosed = errors.New("it was shut down")

// Instance is one life of the thing.
type Instance interface {
	Done() <-chan struct{} // closed when it can serve no more
	Close()
}

// Keeper hands out the live Instance.
type Keeper[T Instance] struct {
	start  func(context.Context) (T, error)
	ctx    context.Context
	cancel context.CancelFunc
	begin  sync.Once
	ended  chan struct{}
	retry  chan struct{}
	state  atomic.Pointer[state[T]]
}

// state is up, failed, or neither: about to start.
type state[T Instance] struct {
	instance T
	up       bool
	err      error
	earlier  error // in an attempt that follows a failure, that failure
	replaced chan struct{}
}

// New returns a Keeper that starts nothing until the first Get.
func New[T Instance](start func(context.Context) (T, error)) *Keeper[T] {
	k := &Keeper[T]{start: start, ended: make(chan struct{}), retry: make(chan struct{}, 1)}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	k.state.Store(&state[T]{replaced: make(chan struct{})})
	return k
}

// Get returns the live instance. It waits for a start that is under way or
// imminent, and otherwise says at once why there is none.
func (k *Keeper[T]) Get(ctx context.Context) (T, error) {
	k.begin.Do(func() { go k.run() })
	for {
		s := k.state.Load()
		if s.err != nil || s.up && !isClosed(s.instance.Done()) {
			return s.instance, s.err
		}
		select {
		case <-s.replaced:
		case <-ctx.Done():
			var none T
			return none, context.Cause(ctx)
		}
	}
}

// Err says why the last attempt failed, until another succeeds or Retry is called. It starts nothing.
func (k *Keeper[T]) Err() error {
	s := k.state.Load()
	return cmp.Or(s.err, s.earlier)
}

// Retry cuts the pause after a failure short, and returns when the new attempt has begun.
func (k *Keeper[T]) Retry() {
	s := k.state.Load()
	if s.err == nil {
		return
	}
	select {
	case k.retry <- struct{}{}:
	default:
	}
	select {
	case <-s.replaced:
	case <-k.ended:
	}
}

// Close ends the instance and waits for it.
func (k *Keeper[T]) Close() {
	k.cancel()
	k.begin.Do(func() { go k.run() })
	<-k.ended
}

func (k *Keeper[T]) run() {
	defer close(k.ended)
	defer k.publish(state[T]{err: ErrClosed})
	var earlier error
	for pause := firstPause; k.ctx.Err() == nil; pause = min(2*pause, longestPause) {
		k.publish(state[T]{earlier: earlier})
		instance, err := k.start(k.ctx)
		if err == nil {
			if k.serve(instance) > steadyAfter {
				pause = firstPause
			}
			if pause > longestWait {
				err = fmt.Errorf("it keeps ending, and is restarted within %s", pause)
			}
		}
		k.publish(state[T]{err: err})
		select {
		case <-time.After(pause):
			earlier = err
		case <-k.retry:
			earlier = nil
		case <-k.ctx.Done():
		}
	}
}

// serve offers an instance until it ends, and returns how long it lived.
func (k *Keeper[T]) serve(instance T) time.Duration {
	defer instance.Close()
	born := time.Now()
	k.publish(state[T]{instance: instance, up: true})
	select {
	case <-instance.Done():
	case <-k.ctx.Done():
	}
	return time.Since(born)
}

func (k *Keeper[T]) publish(s state[T]) {
	s.replaced = make(chan struct{})
	close(k.state.Swap(&s).replaced)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
