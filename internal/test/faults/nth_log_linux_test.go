package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestNoRecordNoCallAtAnyFault(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		w.ok(t, "trust", "--yes")
		act := w.command("call", "mark", markInput("first"))
		check := func(t *testing.T, _ string, err error) {
			w.ok(t, "call", "mark", markInput("second"))
			marks, log := testkit.Read("marks"), w.ok(t, "log", "--json")
			if err == nil && !strings.Contains(marks, "first") {
				t.Error("the call succeeded, and did not run")
			}
			checkMarksAreLogged(t, marks, log)
		}
		w.sweep(t, nthCase{name: "a new log", faults: nthEvery, quick: 12, act: act, check: check})

		// The log is kept for a year, which a process without the setting has to find out.
		must(t, os.Setenv("BASIS_LOG_DAYS", "365"))
		w.ok(t, "call", "mark", markInput("earlier"))
		must(t, os.Unsetenv("BASIS_LOG_DAYS"))
		old := filepath.Join(audit.Dir(w.data), time.Now().AddDate(0, 0, -200).Format(time.DateOnly)+".jsonl")
		must(t, os.WriteFile(old, nil, 0o600))
		w.sweep(t, nthCase{name: "an old log", faults: nthEvery, quick: 12, act: act, check: func(t *testing.T, output string, err error) {
			check(t, output, err)
			if _, err := os.Stat(old); err != nil {
				t.Errorf("a day that was to be kept is gone: %v", err)
			}
		}})

		whole := w.ok(t, "log", "--json")
		w.sweep(t, nthCase{name: "reading", faults: nthFail, quick: 100, act: w.command("log", "--json"),
			check: func(t *testing.T, log string, err error) {
				if err == nil && log != whole {
					t.Errorf("a part of the log passes for the whole: %q", log)
				}
			}})
	})
}
