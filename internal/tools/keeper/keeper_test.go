package keeper

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type life struct {
	done   chan struct{}
	closed bool
}

func (l *life) Done() <-chan struct{} { return l.done }
func (l *life) Close()                { l.closed = true }

func live(context.Context) (*life, error) { return &life{done: make(chan struct{})}, nil }

func TestPausesGrowWhileStartsFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, broken := time.Now(), errors.New("broken")
		var starts []time.Duration
		k := New(func(context.Context) (*life, error) {
			starts = append(starts, time.Since(began)/time.Millisecond)
			return nil, broken
		})
		if _, err := k.Get(t.Context()); !errors.Is(err, broken) {
			t.Fatalf("got %v", err)
		}
		time.Sleep(2 * time.Minute)
		k.Retry()
		synctest.Wait()
		k.Close()
		want := []time.Duration{0, 50, 150, 350, 750, 1550, 3150, 6350, 12750, 25550, 51150, 81150, 111150, 120000}
		if !slices.Equal(starts, want) {
			t.Errorf("started at %d ms, want %d", starts, want)
		}
	})
}

func TestCallersWaitOutAShortPauseOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(live)
		defer k.Close()
		crashes := 0
		for l, err := k.Get(t.Context()); err == nil; l, err = k.Get(t.Context()) {
			close(l.done)
			crashes++
		}
		if crashes != 7 {
			t.Errorf("gave up waiting after %d crashes, want 7", crashes)
		}

		time.Sleep(time.Minute) // a long life is forgiven its past
		l, _ := k.Get(t.Context())
		close(l.done)
		if next, err := k.Get(t.Context()); err != nil || next == l || !l.closed {
			t.Errorf("after a long life: %v, %v", next, err)
		}
	})
}

func TestAFailureIsStillToldDuringTheNextAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken, attempts := errors.New("broken"), 0
		k := New(func(ctx context.Context) (*life, error) {
			if attempts++; attempts == 1 {
				return nil, broken
			}
			time.Sleep(time.Second)
			return live(ctx)
		})
		defer k.Close()
		_, _ = k.Get(t.Context())
		time.Sleep(time.Second)
		if err := k.Err(); !errors.Is(err, broken) {
			t.Errorf("during the second attempt: %v", err)
		}
		if _, err := k.Get(t.Context()); err != nil || k.Err() != nil {
			t.Errorf("after it: %v, and %v", err, k.Err())
		}
	})
}

func TestClose(t *testing.T) {
	k := New(live)
	l, _ := k.Get(t.Context())
	k.Close()
	if _, err := k.Get(t.Context()); !errors.Is(err, ErrClosed) || !l.closed {
		t.Errorf("got %v, closed %v", err, l.closed)
	}
	New(func(context.Context) (*life, error) {
		t.Error("Close started it")
		return nil, ErrClosed
	}).Close()
}
