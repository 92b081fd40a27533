package sqlstore_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/sqlstore"
)

func wantBusy(t *testing.T, s *sqlstore.Store, id string) {
	t.Helper()
	if _, err := s.Drive(t.Context(), id); !errors.Is(err, agent.ErrBusy) {
		t.Errorf("Drive: %v", err)
	}
	if err := s.Delete(t.Context(), id); !errors.Is(err, agent.ErrBusy) {
		t.Errorf("Delete: %v", err)
	}
}

// wantStatus checks a store's only conversation.
func wantStatus(t *testing.T, s *sqlstore.Store, want agent.Status) {
	t.Helper()
	list, err := s.List(t.Context(), "")
	must(t, err)
	if listed, got := list[0].Status, get(t, s, list[0].ID).Status; listed != want || got != want {
		t.Errorf("List says %q and Get %q, want %q", listed, got, want)
	}
}

func TestADriverKeepsOthersOutUntilItReleases(t *testing.T) {
	where := place(t)
	s := open(t, where)
	create(t, s, "a")
	first := drive(t, s, "a")
	must(t, first.Append(t.Context(), started(1, "go")))
	wantBusy(t, s, "a")
	wantStatus(t, s, agent.Running)
	if got := startDriver(t, where, "a").ask(); got != agent.ErrBusy.Error() {
		t.Errorf("another process: %s", got)
	}
	first.Release()
	wantStatus(t, s, agent.Interrupted)
	drive(t, s, "a")
	first.Release()
	wantBusy(t, s, "a")
}

func TestAKilledDriverLosesItsRightAtOnce(t *testing.T) {
	onlyWithFileLocks(t)
	where := place(t)
	s := open(t, where)
	create(t, s, "a")
	p := startDriver(t, where, "a")
	if got := p.ask(); got != "2" {
		t.Fatal(got)
	}
	wantBusy(t, s, "a")
	wantStatus(t, s, agent.Running)
	p.kill()
	wantStatus(t, s, agent.Interrupted)
	must(t, drive(t, s, "a").Append(t.Context(), finished(3)))
}

func TestEveryAcknowledgedAppendSurvivesAKill(t *testing.T) {
	onlyWithFileLocks(t)
	where := place(t)
	t.Run("create", func(t *testing.T) { create(t, open(t, where), "a") })
	for range 12 {
		// No other store stays open, so that each check has to recover the database.
		t.Run("kill", func(t *testing.T) {
			acknowledged := appendUntilKilled(t, where)
			s := open(t, where)
			c, all := get(t, s, "a"), events(t, s, "a")
			if n := int64(len(all)); n < acknowledged || n%2 != 0 || c.Seq != n || int64(c.Usage.Input) != n/2 {
				t.Errorf("%d events acknowledged and %d stored, with the summary %+v", acknowledged, n, c)
			}
			for i, e := range all {
				if e.Seq != int64(i+1) {
					t.Fatalf("event %d has Seq %d", i+1, e.Seq)
				}
			}
		})
	}
}

func appendUntilKilled(t *testing.T, where string) (acknowledged int64) {
	p := startDriver(t, where, "a")
	last := p.ask()
	_, _ = p.in.Write(make([]byte, 4096)) // if it has failed, last says why
	time.Sleep(rand.N(30 * time.Millisecond))
	must(t, p.cmd.Process.Kill())
	for p.out.Scan() {
		last = p.out.Text()
	}
	p.kill()
	acknowledged, err := strconv.ParseInt(last, 10, 64)
	must(t, err)
	return acknowledged
}

func TestRivalsNeverDriveTogether(t *testing.T) {
	where := place(t)
	stores := []*sqlstore.Store{open(t, where), open(t, where)}
	create(t, stores[0], "a")
	var driving, turns atomic.Int32
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			for turns.Load() < 200 && !t.Failed() {
				switch d, err := stores[i%2].Drive(t.Context(), "a"); {
				case err == nil:
					if driving.Add(1) > 1 {
						t.Error("two drivers")
					}
					if err := d.Append(t.Context(), used(int64(turns.Add(1)))); err != nil {
						t.Error(err)
					}
					driving.Add(-1)
					d.Release()
				case !errors.Is(err, agent.ErrBusy):
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
}

// watch reads a conversation again and again, until the test ends.
func watch(t *testing.T, s *sqlstore.Store, id string, check func(agent.Conversation)) {
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	for range 2 {
		wg.Go(func() {
			for ctx := t.Context(); ctx.Err() == nil; {
				if c, err := s.Get(ctx, id); err == nil {
					check(c)
				} else if ctx.Err() == nil {
					t.Error(err)
					return
				}
			}
		})
	}
}

func TestWatchersNeverKeepADriverOut(t *testing.T) {
	where := place(t)
	s := open(t, where)
	create(t, s, "a")
	watch(t, open(t, where), "a", func(agent.Conversation) {})
	for seq := range int64(100) {
		d := drive(t, s, "a")
		must(t, d.Append(t.Context(), started(seq+1, "go")))
		d.Release()
	}
}

func TestARunThatFinishesIsNeverSeenAsInterrupted(t *testing.T) {
	s := open(t, place(t))
	create(t, s, "a")
	watch(t, s, "a", func(c agent.Conversation) {
		if c.Status == agent.Interrupted {
			t.Errorf("interrupted at event %d", c.Seq)
		}
	})
	for seq := int64(1); seq < 300; seq += 2 {
		d := drive(t, s, "a")
		must(t, d.Append(t.Context(), started(seq, "go")))
		must(t, d.Append(t.Context(), finished(seq+1)))
		d.Release()
	}
}

func TestTwoHundredRunsAtOnce(t *testing.T) {
	s, ctx := open(t, place(t)), t.Context()
	run := func(id string) error {
		if err := s.Create(ctx, agent.Conversation{ID: id}); err != nil {
			return err
		}
		d, err := s.Drive(ctx, id)
		if err != nil {
			return err
		}
		defer d.Release()
		err = d.Append(ctx, started(1, "go"))
		_, getErr := s.Get(ctx, id)
		return errors.Join(err, getErr, d.Append(ctx, used(2)), d.Append(ctx, finished(3)))
	}
	failures := make([]error, 200)
	var wg sync.WaitGroup
	for i := range failures {
		wg.Go(func() { failures[i] = run(fmt.Sprint(i)) })
	}
	wg.Wait()
	must(t, errors.Join(failures...))
	for i := range failures {
		if c := get(t, s, fmt.Sprint(i)); c.Seq != 3 || c.Status != agent.OK {
			t.Errorf("got %+v", c)
		}
	}
}
