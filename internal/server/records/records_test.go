package records

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
)

var (
	postgres *pgtest.Shared // under the tag cluster
	must     = testkit.Must
)

func TestMain(m *testing.M) {
	m.Run()
	if postgres != nil {
		postgres.Close()
	}
}

// open returns a store with the tenants acme and other.
func open(t *testing.T) Store {
	place := filepath.Join(t.TempDir(), database.Name)
	if postgres != nil {
		place = postgres.Database(t)
	}
	db, err := database.Open(t.Context(), place)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	s := New(db)
	for _, id := range []string{"acme", "other"} {
		_, err := s.AddTenant(t.Context(), id, id+"-key", Settings{MaxRuns: 3})
		must(t, err)
	}
	return s
}

func TestATenantKeepsItsFirstSettingsAndItsLastKey(t *testing.T) {
	s, ctx := open(t), t.Context()
	if added, err := s.AddTenant(ctx, "acme", "stolen", Settings{}); added || err != nil {
		t.Fatalf("a second acme gave %v, %v", added, err)
	}
	must(t, s.SetKey(ctx, "acme", "new"), s.Charge(ctx, "acme", 5), s.Charge(ctx, "acme", 7))
	if got, err := s.TenantWithKey(ctx, "new"); err != nil || got.ID != "acme" || got.MaxRuns != 3 || got.Spent != 12 {
		t.Errorf("got %+v, %v", got, err)
	}
	must(t, s.SetKey(ctx, "other", ""))
	for _, key := range []string{"acme-key", "stolen", "other-key", ""} {
		if _, err := s.TenantWithKey(ctx, key); !errors.Is(err, ErrNotFound) {
			t.Errorf("the key %q gave %v", key, err)
		}
	}
	if err := s.AddSession(ctx, Session{ID: "a", Tenant: "other"}, "token", 10); !errors.Is(err, ErrNotFound) {
		t.Errorf("a tenant with no key got a session: %v", err)
	}
}

func TestManySessionsAtOnceDoNotPassTheLimit(t *testing.T) {
	s := open(t)
	var adding sync.WaitGroup
	var refused atomic.Int32
	for i := range 12 {
		adding.Go(func() {
			if errors.Is(s.AddSession(t.Context(), Session{ID: fmt.Sprint(i), Tenant: "acme"}, fmt.Sprint(i), 5), ErrFull) {
				refused.Add(1)
			}
		})
	}
	adding.Wait()
	if held, err := s.CountSessions(t.Context(), "acme"); held != 5 || refused.Load() != 7 {
		t.Errorf("it holds %d and refused %d (%v)", held, refused.Load(), err)
	}
}

func TestFilters(t *testing.T) {
	s, ctx := open(t), t.Context()
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	for i, n := range []Session{
		{ID: "a", Tenant: "acme"}, {ID: "b", Tenant: "acme", Visitor: "v"}, {ID: "c", Tenant: "acme"}, {ID: "d", Tenant: "other"},
	} {
		n.Created = at(int64(i))
		if must(t, s.AddSession(ctx, n, n.ID+"-token", 10)); n.ID < "c" {
			must(t, s.SetReady(ctx, n.ID, Details{}))
		}
	}
	for i, c := range []struct {
		Filter
		want string
	}{
		{WithID("a"), "a"}, {WithID("c"), ""}, {WithToken("b-token"), "b"}, {WithToken("c-token"), ""},
		{Of("acme", "v"), "b"}, {Of("other", ""), "d"}, {Of("", ""), ""}, {Older("acme", at(1)), "a"},
		{Page("acme", "", 1<<62, "", 5), "ba"}, {Page("acme", "", at(1).UnixMicro(), "b", 5), "a"}, {Page("acme", "v", 1<<62, "", 5), "b"},
		{Unready("other", at(9)), "d"}, {Unready("", at(3)), "c"}, {Remains("d"), "d"}, {Running(""), ""},
	} {
		found, err := s.Sessions(ctx, c.Filter)
		got := ""
		for _, n := range found {
			got += n.ID
		}
		if got != c.want || err != nil {
			t.Errorf("filter %d chose %q, not %q (%v)", i, got, c.want, err)
		}
	}
}

func TestAQuestionTakesOneAnswerFromItsOwner(t *testing.T) {
	s, ctx := open(t), t.Context()
	owner := Scope{"acme", "v", "a"}
	must(t, s.Ask(ctx, owner, Approval{ID: "q", Tool: "deploy"}))
	for _, stranger := range []Scope{{"other", "", ""}, {"acme", "w", ""}, {"acme", "", "b"}} {
		if seen, _ := s.Waiting(ctx, stranger); len(seen) > 0 || !errors.Is(s.Answer(ctx, stranger, "q", Answer{}), ErrNotFound) {
			t.Errorf("%v reaches the question", stranger)
		}
	}
	if seen, err := s.Waiting(ctx, Scope{Tenant: "acme"}); len(seen) != 1 || seen[0].Tool != "deploy" {
		t.Errorf("the tenant sees %v, %v", seen, err)
	}
	if allowed, err := s.Poll(ctx, "q"); allowed != nil || err != nil {
		t.Fatalf("it is answered already: %v", err)
	}
	must(t, s.Answer(ctx, owner, "q", Answer{User: `Zoë "Z"`}))
	second := s.Answer(ctx, owner, "q", Answer{Allow: true})
	if allowed, err := s.Poll(ctx, "q"); !errors.Is(second, ErrNotFound) || allowed == nil || *allowed != (Answer{User: `Zoë "Z"`}) {
		t.Errorf("a second answer gave %v, and left %v, %v", second, allowed, err)
	}
	must(t, s.Ask(ctx, owner, Approval{ID: "withdrawn"}), s.Withdraw(ctx, "withdrawn"))
	for _, id := range []string{"q", "withdrawn"} {
		if _, err := s.Poll(ctx, id); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s is still there: %v", id, err)
		}
	}
}

func TestOnlyAbandonedQuestionsAreCleared(t *testing.T) {
	s, ctx, owner := open(t), t.Context(), Scope{Tenant: "acme"}
	must(t, s.Ask(ctx, owner, Approval{ID: "allowed"}), s.Ask(ctx, owner, Approval{ID: "unanswered"}))
	must(t, s.Answer(ctx, owner, "allowed", Answer{Allow: true}), s.exec(ctx, `UPDATE approvals SET expires = 1`))
	must(t, s.Ask(ctx, owner, Approval{ID: "open"}), s.ClearAbandoned(ctx))
	for id, stays := range map[string]bool{"allowed": false, "unanswered": false, "open": true} {
		if _, err := s.Poll(ctx, id); (err == nil) != stays {
			t.Errorf("%s: %v", id, err)
		}
	}
}
