package audit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
)

func TestMergedPagesLoseAndRepeatNothing(t *testing.T) {
	const order = "aabbbabaacc" // the log of each call, the oldest first
	for limit := 1; limit <= len(order)+1; limit++ {
		dirs, now := []string{t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()}, time.Now()
		add := func(log byte, id string) {
			w := audit.NewWriter(dirs[log-'a'], 0)
			defer w.Close()
			now = now.Add(time.Millisecond)
			if err := w.Begin(audit.Call{ID: id, Time: now, Decision: "deny", Ending: audit.Ending{Outcome: "denied"}}); err != nil {
				t.Fatal(err)
			}
		}
		for i := range len(order) {
			add(order[i], fmt.Sprint(i))
		}
		var ids []string
		for q := (audit.Query{Limit: limit}); ; {
			page, next, err := audit.Latest(t.Context(), dirs, q)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range page {
				ids = append(ids, c.ID)
			}
			if q.Cursor = next; next == "" {
				break
			}
			for _, log := range []byte("abcd") {
				add(log, fmt.Sprint("later", len(ids)))
			}
		}
		if got := strings.Join(ids, " "); got != "10 9 8 7 6 5 4 3 2 1 0" {
			t.Errorf("in pages of %d: %s", limit, got)
		}
	}
}

func TestMergedKeepsItsPlaceWhenCallsEndAndLogsAppear(t *testing.T) {
	a, b, later := newJournal(t), newJournal(t), newJournal(t)
	must(t, a.w.Begin(allowed("oldest", now)))
	must(t, a.w.Begin(allowed("ends", now.Add(1))))
	must(t, b.w.Begin(allowed("newest", now.Add(2))))
	q := audit.Query{Outcome: audit.Running, Limit: 1}
	_, next, err := audit.Latest(t.Context(), []string{a.dir, b.dir}, q)
	must(t, err)
	must(t, a.w.End("ends", now.Add(1), audit.Ending{Outcome: "ok"}))
	must(t, later.w.Begin(allowed("later", now.Add(3))))

	q.Cursor, q.Limit = next, 10
	page, _, err := audit.Latest(t.Context(), []string{later.dir, b.dir, a.dir}, q)
	if err != nil || len(page) != 1 || page[0].ID != "oldest" {
		t.Errorf("got %+v, %v", page, err)
	}
}
