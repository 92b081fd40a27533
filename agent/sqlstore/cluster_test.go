//go:build cluster

package sqlstore_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
)

func init() { postgres = new(pgtest.Shared) }

func TestNodesMigrateTogether(t *testing.T) {
	url := place(t)
	var opening sync.WaitGroup
	for range 8 {
		opening.Go(func() {
			if s, err := sqlstore.Open(t.Context(), url); err != nil || s.Close() != nil {
				t.Error(err)
			}
		})
	}
	opening.Wait()
}

func TestADriverThatLostItsLeaseWritesNothing(t *testing.T) {
	url := place(t)
	s := open(t, url)
	must(t, s.Create(t.Context(), agent.Conversation{ID: "a"}))
	paused, err := s.Drive(t.Context(), "a")
	must(t, err)
	must(t, pgtest.Query(url, `UPDATE conversations SET lease_until = 1`))
	successor, err := open(t, url).Drive(t.Context(), "a")
	must(t, err)
	defer successor.Release()

	if err := paused.Append(t.Context(), agent.Event{Seq: 1, Type: agent.Notice}); !errors.Is(err, agent.ErrBusy) {
		t.Errorf("its append gave %v", err)
	}
	paused.Release()
	if _, err := s.Drive(t.Context(), "a"); !errors.Is(err, agent.ErrBusy) {
		t.Errorf("after it let go of what it had lost, a third got %v", err)
	}
	must(t, successor.Append(t.Context(), agent.Event{Seq: 1, Type: agent.Notice}))
}
