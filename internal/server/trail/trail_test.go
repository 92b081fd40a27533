package trail

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
	"github.com/basisd/basisd/internal/text/ident"
)

var (
	shared   *pgtest.Shared // under the tag cluster
	must     = testkit.Must
	noon     = time.Now().UTC().Truncate(24 * time.Hour).Add(-12 * time.Hour) // yesterday's, so that midnight is far away
	firstDay = noon.Format(time.DateOnly)
	acme     = Scope{Tenant: "acme", Origins: []Origin{Sessions, Machines}}
)

func TestMain(m *testing.M) {
	m.Run()
	if shared != nil {
		shared.Close()
	}
}

// server is a store with the tenants acme and other. Acme has a log on its disk.
type server struct {
	*Store
	t   *testing.T
	own *journal
}

func open(t *testing.T) server {
	data := t.TempDir()
	if shared != nil {
		return openAt(t, data, shared.Database(t))
	}
	return openAt(t, data, filepath.Join(data, database.Name))
}

func openAt(t *testing.T, data, place string) server {
	db, err := database.Open(t.Context(), place)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	for _, id := range []string{"acme", "other"} {
		_, err := records.New(db).AddTenant(t.Context(), id, id+"-key", records.Settings{})
		must(t, err)
	}
	return server{New(db, data), t, newJournal(t, data)}
}

func (s server) update() Progress {
	s.t.Helper()
	progress, err := s.Update(s.t.Context(), "acme", []Log{{s.own.dir, Sessions}}, time.Time{})
	must(s.t, err)
	return progress
}

// find reads every page of a query, seven at a time.
func (s server) find(scope Scope, q Query) (all []audit.Call) {
	s.t.Helper()
	s.update()
	for cursor := ""; ; {
		page, next, err := s.Calls(s.t.Context(), scope, q, cursor, 7)
		must(s.t, err)
		if all, cursor = append(all, page...), next; next == "" {
			return all
		} else if len(page) != 7 {
			s.t.Fatalf("a page of %d has another after it", len(page))
		}
	}
}

// expect checks acme's calls, oldest first, written as "id:outcome id:outcome".
func (s server) expect(want string) {
	s.t.Helper()
	var got []string
	for _, c := range slices.Backward(s.find(acme, Query{})) {
		got = append(got, c.ID+":"+c.Outcome)
	}
	if got := strings.Join(got, " "); got != want {
		s.t.Errorf("the index has %q, want %q", got, want)
	}
}

func (s server) receive(j *journal, lines []audit.Line) {
	s.t.Helper()
	must(s.t, s.Receive(s.t.Context(), "acme", []ship.Batch{{Machine: j.id, Host: j.host, User: "u", Lines: lines}}))
}

func (s server) machines() []*Machine {
	s.t.Helper()
	s.update()
	all, err := s.Machines(s.t.Context(), "acme")
	must(s.t, err)
	return all
}

func (s server) count(table string) int {
	n, err := database.One[int](s.db.QueryRow(s.t.Context(), `SELECT count(*) FROM `+table))
	must(s.t, err)
	return n
}

// journal is one machine's log. Each call comes a second after the last.
type journal struct {
	*audit.Writer
	t             *testing.T
	dir, id, host string
	clock         time.Time
}

func newJournal(t *testing.T, data string) *journal {
	j := &journal{t: t, dir: audit.Dir(data), id: ident.New(), host: "laptop", clock: noon}
	j.Writer = audit.NewWriter(j.dir, 0)
	t.Cleanup(j.Close)
	return j
}

func (j *journal) add(e audit.Entry) audit.Entry {
	j.t.Helper()
	if j.clock = j.clock.Add(time.Second); e.Time.IsZero() {
		e.Time = j.clock
	}
	if e.Input == nil {
		e.Input = []byte("{}")
	}
	if e.Decision == "" {
		e.Decision, e.Outcome = "deny", "denied"
	}
	must(j.t, j.BeginIn(nil, e))
	return e
}

func (j *journal) deny(ids ...string) {
	for _, id := range ids {
		j.add(audit.Entry{Call: audit.Call{ID: id}})
	}
}

func (j *journal) run(id string) {
	e := j.add(audit.Entry{Call: audit.Call{ID: id, Decision: "allow"}})
	must(j.t, j.End(id, e.Time, audit.Ending{Outcome: "ok", Steps: []audit.Step{{By: "after", Event: "post_tool_use", Decision: "allow"}}}))
}

func (j *journal) lines() (all []audit.Line) {
	days, err := audit.Days(j.dir)
	must(j.t, err)
	for _, day := range days {
		for line, err := range audit.Follow(j.dir, day, audit.Cursor{}) {
			must(j.t, err)
			all = append(all, line)
		}
	}
	return all
}

func (j *journal) file() string { return filepath.Join(j.dir, firstDay+".jsonl") }

// edit changes the lines of the first day.
func (j *journal) edit(change func([]string) []string) {
	lines := change(slices.Collect(strings.Lines(testkit.Read(j.file()))))
	must(j.t, os.WriteFile(j.file(), []byte(strings.Join(lines, "")), 0o600))
}
