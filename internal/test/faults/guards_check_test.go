package faults

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
)

// guardFate is what must become of a call.
type guardFate struct {
	fewest, most int    // times that it reaches its tool
	logged       string // a pattern for its records, each as "decision outcome"
	delegated    string // the same, where the tool is another agent's own
}

var (
	fatePassed    = guardFate{1, 1, "allow ok", "allow delegated"}
	fateDenied    = guardFate{0, 0, "deny denied", "deny denied"}
	fateWithheld  = guardFate{1, 1, "allow error", "allow delegated, allow delegated"}
	fateBroke     = guardFate{1, 1, "allow error", ""}
	fateLost      = guardFate{0, 1, "allow error", ""} // its time may run out on the way
	fateUnreached = guardFate{0, 0, "deny unknown|deny invalid|allow error", ""}
)

// guardCall is one cell of the table.
type guardCall struct {
	tool string
	fate guardFate
	says string // part of what the caller must read
	mark string

	failed bool // these two are for the caller to fill in
	text   string
}

func (c *guardCall) input() string { return fmt.Sprintf(`{"mark":%q}`, c.mark) }

// guardRow is one misbehaviour, and the calls that meet it, in their order.
type guardRow struct {
	needs   callerTraits
	control bool // it must get through
	heavy   bool // it takes a second, or megabytes, so only a soak tries it with every caller
	install func(*guardRig)
	calls   []guardCall
}

func TestNoCallerGetsPastABrokenGuardOrRepeatsACall(t *testing.T) {
	choices, table := random(t), slices.Concat(guardRows(), programRows())
	choices.Shuffle(len(table), func(i, j int) { table[i], table[j] = table[j], table[i] })
	var cells, callers atomic.Int64
	var running sync.WaitGroup
	slots := make(chan struct{}, 6) // more than t.Parallel gives two cores, since callers wait out timeouts
	for i, caller := range everyCaller {
		rows := length(sampleGuardRows(table, i), slices.Clone(table))
		rows = slices.DeleteFunc(rows, func(row guardRow) bool { return row.needs&^caller.traits != 0 })
		choices.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		if caller.traits&callerIsCostly != 0 && !*soak {
			room := map[bool]int{true: 1, false: 5} // by whether it is a control
			rows = slices.DeleteFunc(rows, func(row guardRow) bool { room[row.control]--; return room[row.control] < 0 })
		}
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(caller.name, func(t *testing.T) {
				cells.Add(int64(tryGuardRows(t, caller, rows)))
				callers.Add(1)
			})
		})
	}
	running.Wait()
	t.Logf("%d cells checked: %d callers, %d rows", cells.Load(), callers.Load(), len(table))
}

// sampleGuardRows returns the light rows, and the nth caller's share of the heavy ones.
// They are dealt out among the callers that are not costly, so each is tried by one.
func sampleGuardRows(table []guardRow, n int) []guardRow {
	var takers []int
	for i, caller := range everyCaller {
		if caller.traits&callerIsCostly == 0 {
			takers = append(takers, i)
		}
	}
	dealt := 0
	return slices.DeleteFunc(slices.Clone(table), func(row guardRow) bool {
		if row.heavy {
			dealt++
		}
		return row.heavy && takers[dealt%len(takers)] != n
	})
}

func tryGuardRows(t *testing.T, caller guardedCaller, rows []guardRow) int {
	var calls []*guardCall
	for _, row := range rows {
		for _, c := range row.calls {
			c.mark = fmt.Sprintf("mark%04d", len(calls))
			calls = append(calls, &c)
		}
	}
	r := newGuardRig(t, caller.traits, rows)
	caller.call(r, calls)

	marks, records := r.marks(), r.records()
	for _, c := range calls {
		fmt.Fprintln(r, c.text)
	}
	shown, log := r.shown(), r.logged()
	for _, c := range calls {
		for _, fault := range c.faults(strings.Count(marks, c.mark), records[c.mark], shown, log) {
			t.Errorf("%s: %s; the caller read %.300q", c.tool, fault, c.text)
		}
	}
	if reached := strings.Count(marks, "\n"); reached != len(guardMark.FindAllString(marks, -1)) {
		t.Errorf("a tool ran with an input that nobody sent:\n%s", marks)
	}
	return len(calls)
}

func (c *guardCall) faults(reached int, records []audit.Call, shown, log string) (faults []string) {
	want := func(holds bool, format string, args ...any) {
		if !holds {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	passes := c.fate == fatePassed
	want(c.fate.fewest <= reached && reached <= c.fate.most, "it reached its tool %d times", reached)
	want(c.failed != passes, "failed is %t", c.failed)
	want(!passes || strings.Contains(c.text, guardSecret+c.mark), "its output is missing")
	want(passes || !strings.Contains(shown, guardSecret+c.mark), "its output got through")
	why := c.text
	if strings.Contains(why, "the server's log says why") { // as a private copy's user is told of the operator's hooks
		for line := range strings.Lines(log) {
			if strings.Contains(line, guardOf(c.tool)) {
				why += line
			}
		}
	}
	want(strings.Contains(why, c.says), "the message lacks %q", c.says)

	var logged []string
	pattern, decider := c.fate.logged, ""
	for _, record := range records {
		logged, decider = append(logged, record.Decision+" "+record.Outcome), cmp.Or(record.DecidedBy, decider)
		if record.Foreign != nil {
			pattern = c.fate.delegated
		}
	}
	want(regexp.MustCompile("^("+pattern+")$").MatchString(strings.Join(logged, ", ")), "the log has %q, want %q", logged, pattern)
	if c.fate == fateDenied || c.fate == fateWithheld {
		want(decider == guardOf(c.tool), "the log says that %q decided", decider)
		want(strings.Contains(c.text, guardOf(c.tool)), "the message does not name the hook")
	}
	return faults
}
