package audit_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
)

func (j journal) latest(q audit.Query) (all []audit.Call) {
	for {
		page, next, err := audit.Latest(j.t.Context(), []string{j.dir}, q)
		must(j.t, err)
		if all, q.Cursor = append(all, page...), next; next == "" {
			return all
		}
	}
}

func TestLatestIsTheReaderBackwards(t *testing.T) {
	j, random := newJournal(t), rand.New(rand.NewPCG(1, 2))
	var open []audit.Call
	for i := range 150 { // over three days, with calls that overlap, never end, never run, or outgrow a block
		c := allowed(fmt.Sprintf("c%03d", i), now.AddDate(0, 0, i/50-2))
		c.Session = fmt.Sprint(i % 3)
		if i%20 == 0 {
			c.Input = []byte(sized(64 << 10))
		}
		if i%7 == 0 {
			c.Decision, c.Outcome = "deny", "denied"
		} else {
			open = append(open, c)
		}
		must(t, j.w.Begin(c))
		for len(open) > 3 && random.IntN(2) == 0 {
			k := random.IntN(len(open))
			must(t, j.w.End(open[k].ID, open[k].Time, audit.Ending{Outcome: "ok", OutputBytes: i}))
			open = slices.Delete(open, k, k+1)
		}
		if i == 120 {
			j.appendText(`{"v":1,"id":"torn`)
		}
	}
	j.appendText(`{"v":1,"id":"on its way","decision":"deny","outcome":"denied"}`)
	all := j.read().calls
	slices.SortFunc(all, func(a, b audit.Call) int { return strings.Compare(b.ID, a.ID) }) // it gives running calls last
	if len(all) != 150 {
		t.Fatalf("the reader found %d calls", len(all))
	}
	for _, c := range []struct {
		audit.Query
		chosen func(audit.Call) bool
	}{
		{audit.Query{Limit: 1}, func(audit.Call) bool { return true }},
		{audit.Query{Limit: 1000}, func(audit.Call) bool { return true }},
		{audit.Query{Limit: 7, Session: "1", Outcome: "ok"}, func(c audit.Call) bool { return c.Session == "1" && c.Outcome == "ok" }},
		{audit.Query{Limit: 50, Since: now.AddDate(0, 0, -1)}, func(c audit.Call) bool { return c.ID >= "c050" }},
		{audit.Query{Limit: 1, ID: "c040"}, func(c audit.Call) bool { return c.ID == "c040" }},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(call audit.Call) bool { return !c.chosen(call) })
		if got := j.latest(c.Query); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: its %d calls differ from the reader's %d", c.Query, len(got), len(want))
		}
	}
}

func TestLatestRefusesAMadeUpCursor(t *testing.T) {
	j := newJournal(t)
	j.call("a", now)
	today := now.UTC().Format(time.DateOnly)
	_, good, err := audit.Latest(t.Context(), []string{j.dir}, audit.Query{Limit: 1})
	must(t, err)
	log, _, _ := strings.Cut(good, "_")
	for _, cursor := range []string{"x", "../x.0", today, today + ".-1", today + ".5", today + ".99999"} {
		if _, _, err := audit.Latest(t.Context(), []string{j.dir},
			audit.Query{Cursor: log + "_" + cursor, Limit: 1}); !errors.Is(err, audit.ErrCursor) {
			t.Errorf("%s: got %v", cursor, err)
		}
	}
}

func TestLatestStopsReadingBeforeSince(t *testing.T) {
	j, noon := newJournal(t), now.UTC().Truncate(24*time.Hour).Add(12*time.Hour)
	j.call("first", noon.Add(-2*time.Hour))
	unreadable := `{"v":99,"id":"absent"}` + "\n" // fails whoever reads this far
	j.appendText(unreadable)
	for i := range 300 {
		j.call(fmt.Sprint("old", i), noon.Add(-time.Hour))
	}
	j.call("new", noon)
	j.call("approved late", noon.Add(-5*time.Minute))
	if got := j.latest(audit.Query{Since: noon, Limit: 10}); len(got) != 1 || got[0].ID != "new" {
		t.Errorf("got %+v", got)
	}
	if got := j.latest(audit.Query{Since: noon, ID: "absent", Limit: 1}); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
	if _, _, err := audit.Latest(t.Context(), []string{j.dir}, audit.Query{Limit: 1000}); err == nil {
		t.Error("with no Since, the unreadable line was not met")
	}
}
