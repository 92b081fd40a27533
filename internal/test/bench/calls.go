package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
	"github.com/basisd/basisd/internal/text/ident"
)

// These load the console's Calls, with its chart, over a million calls and over the last 10,000 of them.
// The million are spread evenly over 89 days, which is as long as a log is kept.
var (
	callsOnSQLite   = benchmark{name: "calls", measure: func(l *lab) ([]row, error) { return l.callsPages("", "") }}
	callsOnPostgres = benchmark{name: "calls-pg", measure: func(l *lab) ([]row, error) {
		pg, err := pgtest.Start()
		if err != nil {
			return nil, err
		}
		l.closers = append(l.closers, pg.Close)
		long, longErr := pg.Database()
		short, shortErr := pg.Database()
		if err := errors.Join(longErr, shortErr); err != nil {
			return nil, err
		}
		return l.callsPages(long, short)
	}}
)

const (
	longLog, shortLog = 1_000_000, 10_000
	betweenCalls      = 89 * 24 * time.Hour / longLog
)

// callFilters are queries of the page, each with something that it must then show.
var callFilters = []struct{ name, query, shows string }{
	{"no filter", "", "file0.go"},
	{"agent and tool", "agent=codex&tool=bash", "file1.go"},
	{"rule", "rule=no-force", "file0.go"},
	{"session", "session=s40", "file4000.go"},
	{"common word", "q=src", "file0.go"},
	{"rare word", "q=src+file9000", "file9000.go"},
	{"no match", "q=absent", "No calls match"},
	{"6 hours", "since=12h&until=6h", "row-"},
	{"90 days", "since=90d", "file0.go"}, // whose chart counts every call
}

func (l *lab) callsPages(longDatabase, shortDatabase string) (rows []row, _ error) {
	long, longTook, err := l.consoleOver(longLog, longDatabase)
	if err != nil {
		return nil, err
	}
	short, shortTook, err := l.consoleOver(shortLog, shortDatabase)
	if err != nil {
		return nil, err
	}
	for _, f := range callFilters {
		load := func(console string) step {
			return func() error { return pageShows(console+"calls?"+f.query, f.shows) }
		}
		times, err := turns{rounds: 9, times: 3}.medians(time.Millisecond, load(long), load(short))
		if err != nil {
			return rows, err
		}
		rows = append(rows, row{f.name, times[0], times[1], "ms", 3})
	}
	return append(rows, row{"first index", longLog / longTook.Seconds(), shortLog / shortTook.Seconds(), perSecond, 0}), nil
}

// consoleOver starts `basisd dev` on a log of n calls, and waits for its index.
func (l *lab) consoleOver(n int, database string) (address string, took time.Duration, _ error) {
	data := filepath.Join(l.home, fmt.Sprint("data", n))
	if err := logCalls(audit.Dir(data), n, betweenCalls); err != nil {
		return "", 0, err
	}
	server, began := l.basisd("dev", "--addr", "127.0.0.1:0", "--sandbox", "none"), time.Now()
	server.Env = append(server.Env, "BASIS_DATA_DIR="+data, "BASIS_DATABASE_URL="+database)
	console, err := l.listen(server)
	if err != nil {
		return "", 0, err
	}
	err = pageShows(console.String()+"v1/tenants/dev/calls", "calls") // which waits for it
	return console.String(), time.Since(began), err
}

// logCalls writes n calls, of which the last is now. Counting back from it, each names a file by its number.
func logCalls(dir string, n int, apart time.Duration) error {
	w, now := audit.NewWriter(dir, 0), time.Now()
	defer w.Close()
	for i := n - 1; i >= 0; i-- {
		c := audit.Call{
			ID: ident.New(), Time: now.Add(-time.Duration(i)*apart - rand.N(apart/2)), Workspace: "/src/shop",
			Agent: []string{"claude", "codex", "gemini"}[i%3], Tool: []string{"Read", "Bash", "Edit", "Grep"}[i%4],
			Session: fmt.Sprint("s", i/100), PolicyDigest: "0123456789abcdef",
			Input: fmt.Appendf(nil, `{"path":"src/file%d.go"}`, i), Decision: "allow",
		}
		if i%50 == 0 {
			c.Decision, c.Outcome, c.DecidedBy = "deny", "denied", "no-force"
			c.Steps = []audit.Step{{By: "no-force", Event: "pre_tool_use", Decision: "deny", Reason: "It would lose work."}}
		}
		err := w.Begin(c)
		if err == nil && c.Outcome == "" {
			err = w.End(c.ID, c.Time, audit.Ending{Outcome: "ok"})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pageShows(url, text string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !strings.Contains(string(page), text)) {
		err = fmt.Errorf("%s (%s) does not show %s", url, response.Status, text)
	}
	return err
}
