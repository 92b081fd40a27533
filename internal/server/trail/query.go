package trail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
)

// Query chooses calls. An empty field chooses all.
type Query struct {
	Is           map[string]string // by the names of [Fields]
	Words        string            // all of which the call has
	Since, Until time.Time
}

const maxWords = 64

// Check says why the query would cost too much, or can find nothing.
func (q Query) Check() error {
	switch n := len(q.words()); {
	case n > maxWords:
		return fmt.Errorf("a search takes at most %d different words", maxWords)
	case !q.Until.IsZero() && q.Until.Before(q.Since):
		return errors.New("until is earlier than since")
	}
	return nil
}

func (q Query) words() []string { return slices.Compact(slices.Sorted(words(q.Words))) }

// With returns the query with one more field.
func (q Query) With(field, value string) Query {
	is := map[string]string{field: value}
	for name, other := range q.Is {
		if name != field {
			is[name] = other
		}
	}
	q.Is = is
	return q
}

// Scope is the calls that a caller may see.
type Scope struct {
	Tenant   string
	Origins  []Origin
	Sessions []string // if it is not nil, only these
}

// ErrCursor is a cursor that Calls did not give.
var ErrCursor = errors.New("not a cursor")

// dialect is how a database's text search is asked. In its SQL, $1 is the terms, and $2 and $3 the range of times.
type dialect struct {
	and, or string
	all     string // gives the keys that match, as rowid

	// newest gives the last $4 of those. Each query is tried in turn, until one gives that many.
	newest []string
}

const (
	inRange   = ` rowid >= $2 AND rowid < $3 `
	lastFirst = ` ORDER BY rowid DESC LIMIT $4`

	sqliteMatches = `SELECT rowid FROM call_terms WHERE call_terms MATCH $1 AND` + inRange

	// PostgreSQL's index of terms has no order and no range, and its planner cannot tell a common term from a rare one.
	// So each query names its own way, which OFFSET 0 keeps the planner from changing: by time, or by term.
	postgresRange   = `SELECT * FROM call_terms WHERE` + inRange + `ORDER BY rowid DESC`
	postgresMatches = ` WHERE terms @@ $1::tsquery`
)

var (
	sqlite   = dialect{and: " AND ", or: " OR ", all: sqliteMatches, newest: []string{sqliteMatches + lastFirst}}
	postgres = dialect{
		and: " & ", or: " | ", all: `SELECT rowid FROM (` + postgresRange + ` OFFSET 0) c` + postgresMatches,
		newest: []string{
			`SELECT rowid FROM (` + postgresRange + ` LIMIT 10000) c` + postgresMatches + lastFirst, // enough for a common term
			`SELECT rowid FROM (SELECT rowid FROM call_terms` + postgresMatches + ` OFFSET 0) c WHERE` + inRange + lastFirst,
		},
	}
)

// search is a query as the index takes it.
type search struct {
	terms    string
	from, to int64
}

func (s *Store) compile(scope Scope, q Query) search {
	var groups []string
	anyOf := func(field string, values ...string) {
		var terms []string
		for _, value := range values {
			terms = append(terms, term(scope.Tenant, field, value))
		}
		if terms == nil {
			terms = []string{"nothing"}
		}
		groups = append(groups, "("+strings.Join(terms, s.search.or)+")")
	}
	var origins []string
	for _, origin := range scope.Origins {
		origins = append(origins, string(origin))
	}
	if anyOf(originField, origins...); scope.Sessions != nil {
		anyOf("session", scope.Sessions...)
	}
	for field, value := range q.Is {
		if value != "" {
			anyOf(field, value)
		}
	}
	wanted := q.words()
	if len(wanted) == 0 && strings.TrimSpace(q.Words) != "" {
		anyOf(wordField)
	}
	for _, word := range wanted {
		anyOf(wordField, word)
	}
	found := search{strings.Join(groups, s.search.and), keyOf(q.Since), math.MaxInt64}
	if !q.Until.IsZero() {
		found.to = keyOf(q.Until)
	}
	return found
}

func keyOf(t time.Time) int64 { return audit.Clamp(t).UnixNano() }

// Calls returns a page of calls, the newest first, and the cursor of the next if there are more.
func (s *Store) Calls(ctx context.Context, scope Scope, q Query, cursor string, limit int) (page []audit.Call, next string, _ error) {
	found := s.compile(scope, q)
	if cursor != "" {
		before, err := strconv.ParseUint(cursor, 10, 63)
		if err != nil {
			return nil, "", ErrCursor
		}
		found.to = min(found.to, int64(before))
	}
	rows, err := s.newest(ctx, found, limit+1)
	if len(rows) > limit {
		rows, next = rows[:limit], strconv.FormatInt(rows[limit-1].at, 10)
	}
	page = []audit.Call{}
	for _, r := range rows {
		page = append(page, r.Shown(r.Gone))
	}
	return page, next, err
}

func (s *Store) newest(ctx context.Context, found search, limit int) (rows []*row, err error) {
	for _, keys := range s.search.newest {
		query := selectRows + `WHERE at IN (` + keys + `) ORDER BY at DESC`
		if rows, err = database.Collect(ctx, s.db, scanRow, query, found.terms, found.from, found.to, limit); len(rows) == limit {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Counts returns how many calls began in each step of time from the query's Since. Steps with none are left out.
func (s *Store) Counts(ctx context.Context, scope Scope, q Query, step time.Duration) (map[int]int, error) {
	found, counts := s.compile(scope, q), map[int]int{}
	query := `SELECT (rowid - $2) / $4, count(*) FROM (` + s.search.all + `) found GROUP BY 1`
	err := database.Each(ctx, s.db, func(r database.Row) error {
		var i, n int
		err := r.Scan(&i, &n)
		counts[i] = n
		return err
	}, query, found.terms, found.from, found.to, int64(step))
	return counts, err
}

// Summary sums up the calls that a query chooses.
func (s *Store) Summary(ctx context.Context, scope Scope, q Query) (audit.Summary, error) {
	found, tally := s.compile(scope, q), audit.Tally{}
	query := `SELECT facts, count(*), max(at) FROM calls
		WHERE at >= $2 AND at < $3 AND at IN (` + s.search.all + `) GROUP BY facts`
	err := database.Each(ctx, s.db, func(r database.Row) error {
		var (
			f    audit.Facts
			text []byte
			n    int
			last int64
		)
		err := errors.Join(r.Scan(&text, &n, &last), json.Unmarshal(text, &f))
		tally.Add(f, n, time.Unix(0, last))
		return err
	}, query, found.terms, found.from, found.to)
	if err != nil {
		return audit.Summary{}, err
	}
	rules, err := s.rules(ctx, scope.Tenant)
	return tally.Summary(rules), err
}
