package runner

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/records"
)

// scripted makes runs that end when told to, and then take until they are told again to let go.
type scripted struct {
	end, letGo chan struct{}
	abandoned  chan error
}

func newScripted() scripted {
	return scripted{make(chan struct{}), make(chan struct{}), make(chan error, 1)}
}

var errBroken = errors.New("broken")

func (s scripted) Perform(ctx context.Context, r records.Run, started, ending func()) error {
	if r.Prompt == "fail" {
		return errBroken
	}
	started()
	select {
	case <-s.end:
		ending()
		<-s.letGo
	case <-ctx.Done():
	}
	return nil
}

func (s scripted) Abandon(_ context.Context, _ records.Run, why error) { s.abandoned <- why }

func anyNumber(int) error { return nil }

func in(session string) records.Run {
	return records.Run{ID: "run-" + session, Session: session, Tenant: "acme"}
}

func want(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestASessionHasOneRunAndATenantItsLimit(t *testing.T) {
	r, ctx := Local(NewNode(t.Context()), newScripted()), t.Context()
	atMostTwo := func(going int) error { return map[bool]error{true: errBroken}[going >= 2] }
	want(t, r.Submit(ctx, records.Run{Session: "a", Prompt: "fail"}, anyNumber), errBroken)
	want(t, r.Submit(ctx, in("a"), atMostTwo), nil)
	want(t, r.Submit(ctx, in("a"), atMostTwo), agent.ErrBusy)
	want(t, r.Submit(ctx, in("b"), atMostTwo), nil)
	want(t, r.Submit(ctx, in("c"), atMostTwo), errBroken)
	want(t, r.Submit(ctx, records.Run{Session: "d", Tenant: "other"}, atMostTwo), nil)
	for _, going := range []bool{true, false} {
		if was, _ := r.Cancel(ctx, "a"); was != going {
			t.Errorf("Cancel said %v", was)
		}
	}
	want(t, r.Submit(ctx, in("c"), atMostTwo), nil)
}

func TestAMessageMayFollowARunsLastEventAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := newScripted()
		r, sent := Local(NewNode(t.Context()), script), make(chan error)
		want(t, r.Submit(t.Context(), in("a"), anyNumber), nil)
		script.end <- struct{}{}
		synctest.Wait()
		if going, _ := r.Count(t.Context(), "acme"); going != 0 {
			t.Errorf("%d runs count against the limit", going)
		}
		go func() { sent <- r.Submit(t.Context(), in("a"), anyNumber) }()
		synctest.Wait()
		script.letGo <- struct{}{}
		want(t, <-sent, nil)
	})
}

func TestADrainingNodeFinishesItsWorkAndTakesNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script, node, drained := newScripted(), NewNode(t.Context()), false
		r := Local(node, script)
		want(t, r.Submit(t.Context(), in("a"), anyNumber), nil)
		done, _ := node.Hold()
		node.Drain()
		want(t, r.Submit(t.Context(), in("b"), anyNumber), ErrDraining)
		go func() {
			node.Wait()
			drained = true
		}()
		for _, step := range []func(){func() { close(script.end) }, func() { close(script.letGo) }, done} {
			if synctest.Wait(); drained {
				t.Fatal("it did not wait")
			}
			step()
		}
		if synctest.Wait(); !drained {
			t.Error("it still waits")
		}
	})
}

// held finds its conversation busy at first, as it is while a late end is being stored.
type held struct {
	scripted
	tries int
}

func (h *held) Perform(_ context.Context, _ records.Run, started, _ func()) error {
	if h.tries++; h.tries < 3 {
		return agent.ErrBusy
	}
	started()
	return nil
}

func TestARunWaitsForWhoeverIsLettingGoOfItsConversation(t *testing.T) {
	want(t, Local(NewNode(t.Context()), &held{}).Submit(t.Context(), in("a"), anyNumber), nil)
}
