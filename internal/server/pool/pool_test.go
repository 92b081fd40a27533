package pool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type thing struct {
	life   context.Context
	closed atomic.Int32
}

func (t *thing) Close() error {
	t.closed.Add(1)
	return nil
}

func slowly(life context.Context) (*thing, error) {
	select {
	case <-time.After(time.Second):
		return &thing{life: life}, nil
	case <-life.Done():
		return nil, life.Err()
	}
}

func inPool(t *testing.T, test func(*testing.T, *Pool[*thing])) {
	synctest.Test(t, func(t *testing.T) {
		p := New[*thing](time.Minute)
		defer p.Close()
		test(t, p)
	})
}

func TestUsersShareOneValueUntilItHasBeenIdle(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool[*thing]) {
		var other *thing
		var both sync.WaitGroup
		both.Go(func() {
			var release func()
			other, release, _ = p.Use(t.Context(), "a", slowly)
			release()
		})
		held, release, err := p.Use(t.Context(), "a", slowly)
		if both.Wait(); err != nil || held != other {
			t.Fatalf("got %p and %p, %v", held, other, err)
		}
		time.Sleep(time.Hour)
		release()
		if time.Sleep(59 * time.Second); held.closed.Load() != 0 || len(p.Values()) != 1 {
			t.Fatal("it closed too soon")
		}
		if time.Sleep(2 * time.Second); held.closed.Load() != 1 || held.life.Err() == nil || len(p.Values()) != 0 {
			t.Error("it is still open")
		}
	})
}

func TestAUserWhoGivesUpDoesNotStopTheOpening(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool[*thing]) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, _, err := p.Use(ctx, "a", slowly); !errors.Is(err, context.DeadlineExceeded) || len(p.Values()) != 0 {
			t.Fatalf("got %v, and the values %v", err, p.Values())
		}
		if time.Sleep(time.Second); len(p.Values()) != 1 {
			t.Error("it did not open")
		}
	})
}

func TestAFailureIsNotKept(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool[*thing]) {
		broken := errors.New("broken")
		if _, _, err := p.Use(t.Context(), "a", func(context.Context) (*thing, error) { return nil, broken }); !errors.Is(err, broken) {
			t.Fatalf("got %v", err)
		}
		if _, _, err := p.Use(t.Context(), "a", slowly); err != nil {
			t.Errorf("the second try gave %v", err)
		}
	})
}

func TestEvictAndCloseDoNotWaitForUsers(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool[*thing]) {
		first, release, _ := p.Use(t.Context(), "a", slowly)
		p.Evict("a")
		second, _, _ := p.Use(t.Context(), "a", slowly)
		release()
		if time.Sleep(time.Hour); first.closed.Load() != 1 || second.closed.Load() != 0 {
			t.Fatalf("they were closed %d and %d times", first.closed.Load(), second.closed.Load())
		}
		p.Close()
		if _, _, err := p.Use(t.Context(), "b", slowly); !errors.Is(err, ErrClosed) || second.closed.Load() != 1 {
			t.Errorf("got %v, after %d closes", err, second.closed.Load())
		}
	})
}

func TestRetiringAValueAgainSparesItsSuccessor(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool[*thing]) {
		old, _, _ := p.Use(t.Context(), "a", slowly)
		p.Retire("a", old)
		time.AfterFunc(time.Millisecond, func() { p.Retire("a", old) }) // as the next one opens
		next, _, err := p.Use(t.Context(), "a", slowly)
		if p.Retire("a", old); err != nil || old.closed.Load() != 1 || next.closed.Load() != 0 {
			t.Errorf("the old one is %v, and the next %v, %v", old, next, err)
		}
	})
}
