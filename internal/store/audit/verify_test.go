package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

const unchained = `{"v":1,"id":"old","time":"2026-01-31T10:00:00Z","tool":"t","decision":"deny","outcome":"denied"}` + "\n"

func (j journal) verify(kept ...audit.Head) audit.Verification {
	j.t.Helper()
	v, err := audit.Verify(j.t.Context(), j.dir, time.Time{}, kept...)
	must(j.t, err)
	return v
}

func (j journal) intact(kept ...audit.Head) audit.Verification {
	j.t.Helper()
	v := j.verify(kept...)
	if len(v.Breaks) > 0 {
		j.t.Fatalf("a false alarm: %v", v.Breaks)
	}
	return v
}

func (j journal) broken(want string, kept ...audit.Head) {
	j.t.Helper()
	if breaks := j.verify(kept...).Breaks; len(breaks) != 1 || !strings.Contains(breaks[0].String(), want) {
		j.t.Errorf("found %v, want one break with %q", breaks, want)
	}
}

// another returns the same log, as another process would write it.
func (j journal) another(keep time.Duration) journal {
	j.w = audit.NewWriter(j.dir, keep)
	j.t.Cleanup(j.w.Close)
	return j
}

func (j journal) path(at time.Time, extension string) string {
	return filepath.Join(j.dir, at.UTC().Format(time.DateOnly)+extension)
}

func (j journal) lines() []string { return slices.Collect(strings.Lines(testkit.Read(j.file()))) }

func (j journal) rewrite(lines []string) {
	must(j.t, os.WriteFile(j.file(), []byte(strings.Join(lines, "")), 0o600))
}

func (j journal) deny(id string) {
	c := allowed(id, now)
	c.Decision, c.Outcome = "deny", "denied"
	must(j.t, j.w.Begin(c))
}

// draft words two records now, and returns what appends them as a hook process would.
func (j journal) draft(id string) (land func()) {
	_, d := audit.WithDraft(j.t.Context())
	must(j.t, j.w.BeginIn(d, audit.Entry{Call: allowed(id, now), Ref: id}), j.w.Report(d, id, audit.Report{Ran: "ok"}))
	return func() {
		_, lines := d.Lines()
		j.appendText(string(lines))
		d.Written()
	}
}

// histories write a day in each of the ways that its links can fall.
var histories = map[string]func(journal){
	"one line": func(j journal) { j.deny("a") },
	"in turn": func(j journal) {
		j.call("a", now)
		j.another(0).deny("b")
		j.call("c", now)
	},
	"overtaken": func(j journal) {
		first, second := j.draft("a"), j.draft("b")
		j.another(0).deny("c")
		second()
		first()
	},
	"upgraded": func(j journal) {
		must(j.t, os.MkdirAll(j.dir, 0o700))
		j.rewrite([]string{unchained, strings.Replace(unchained, "old", "two", 1)})
		j.call("a", now)
	},
}

func TestEveryEditOfOneLineIsFound(t *testing.T) {
	other := newJournal(t)
	other.call("foreign", now)
	for name, write := range histories {
		t.Run(name, func(t *testing.T) {
			j := newJournal(t)
			write(j)
			j.intact()
			lines := j.lines()
			try := func(edit string, edited []string) audit.Break {
				t.Helper()
				j.rewrite(edited)
				breaks := j.verify().Breaks
				if len(breaks) != 1 || breaks[0].File != j.file() {
					t.Fatalf("%s: found %v", edit, breaks)
				}
				return breaks[0]
			}
			with := func(from, to int, put ...string) []string { return slices.Concat(lines[:from], put, lines[to:]) }
			for i, line := range lines {
				try(fmt.Sprint("removed ", i), with(i, i+1))
				for at := range line {
					try(fmt.Sprint("changed ", i, " at ", at), with(i, i+1, line[:at]+string(line[at]^1)+line[at+1:]))
				}
				if b := try("a word changed", with(i, i+1, strings.Replace(line, `"v":1,`, `"v":1,"reason":"x",`, 1))); b.Line != i+1 &&
					strings.Contains(line, `"chain"`) {
					t.Errorf("line %d was changed, but found %v", i+1, b)
				}
				for k := range i {
					swapped := slices.Clone(lines)
					swapped[i], swapped[k] = swapped[k], swapped[i]
					try(fmt.Sprint("swapped ", k, " and ", i), swapped)
				}
			}
			for i := range len(lines) + 1 {
				for _, put := range slices.Concat(lines, other.lines()[1:], []string{unchained}) {
					try(fmt.Sprintf("put in at %d: %s", i, put), with(i, i, put))
				}
				if i < len(lines) { // at the end, these are no more than anyone's next line
					try(fmt.Sprint("rubbish at ", i), with(i, i, "\n"))
					try(fmt.Sprint("another log's first line at ", i), with(i, i, other.lines()[0]))
				}
			}
		})
	}
}

func TestSixDenialsCut(t *testing.T) {
	j := newJournal(t)
	for i := range 6 {
		j.call(fmt.Sprint("call", i), now)
		j.deny(fmt.Sprint("denial", i))
	}
	j.rewrite(slices.DeleteFunc(j.lines(), func(line string) bool { return strings.Contains(line, "denied") }))
	j.broken(`.jsonl:3: the record of call "call1"`)
	j.broken("follows a gap")
}

func TestACutTailStillShowsAfterMoreCalls(t *testing.T) {
	for name, goOn := range map[string]func(journal){
		"nothing":          func(journal) {},
		"the same process": func(j journal) { j.call("later", now) },
		"another":          func(j journal) { j.another(0).call("later", now) },
		"a draft":          func(j journal) { j.draft("later")() },
		"the next day":     func(j journal) { j.call("later", now.Add(day)) },
	} {
		for _, keep := range []int{0, 2} {
			t.Run(fmt.Sprint(name, keep), func(t *testing.T) {
				j := newJournal(t)
				j.call("a", now)
				j.deny("b")
				j.rewrite(j.lines()[:keep])
				for range 3 {
					goOn(j)
					j.broken("removed")
				}
			})
		}
	}
}

func TestATailCutWithItsHeadFile(t *testing.T) {
	j := newJournal(t)
	j.call("a", now)
	j.deny("b")
	j.rewrite(j.lines()[:2])
	must(t, os.Remove(j.path(now, ".head")))
	j.broken(".head: the file was removed")
}

func TestADayRemoved(t *testing.T) {
	days := []time.Time{now.Add(-5 * day), now.Add(-2 * day), now}
	for i, gone := range days {
		j := newJournal(t)
		for _, at := range days {
			j.call("a", at)
		}
		head, want := j.intact().Head, j.path(gone, ".jsonl")+": the file was removed"
		must(t, os.Remove(j.path(gone, ".jsonl")))
		j.broken(want)
		must(t, os.Remove(j.path(gone, ".head")))
		if j.broken(want, head); i < len(days)-1 { // only a head kept elsewhere knows of the last
			j.broken(want)
		}
	}
}

func TestADayPutIn(t *testing.T) {
	j := newJournal(t)
	j.call("a", now.Add(-2*day))
	must(t, os.WriteFile(j.path(now.Add(-3*day), ".jsonl"), []byte(unchained), 0o600))
	j.intact()
	j.rewrite([]string{unchained})
	j.broken(j.file() + `:1: the record of call "old"`)
}

func TestOnlyAKeptHeadShowsAChainThatWasRewritten(t *testing.T) {
	for _, forged := range []time.Time{now.Add(-day), now} {
		j := newJournal(t)
		write := func(except time.Time) {
			for _, at := range []time.Time{now.Add(-day), now} {
				j.call(map[bool]string{false: "true", true: "fake"}[at.Equal(except)], at)
			}
		}
		write(time.Time{})
		head := j.intact().Head
		j.call("later", now)
		j.intact(head)
		must(t, os.RemoveAll(j.dir))
		write(forged)
		j.intact()
		j.broken("do not match the head that you gave", head)
		if v, err := audit.Verify(t.Context(), j.dir, now.Add(2*day), head); err != nil || len(v.Breaks) != 1 {
			t.Errorf("since a later day: %v, %v", v.Breaks, err)
		}
	}
}

func TestSinceLeavesOutEarlierDays(t *testing.T) {
	j := newJournal(t)
	j.call("a", now.Add(-day))
	j.call("b", now)
	must(t, os.Truncate(j.path(now.Add(-day), ".jsonl"), 0))
	if v, err := audit.Verify(t.Context(), j.dir, now); err != nil || len(v.Breaks) > 0 || v.Chained != 2 {
		t.Errorf("%+v, %v", v, err)
	}
}

func TestALaterVersionIsNotCalledABreak(t *testing.T) {
	j := newJournal(t)
	j.call("a", now)
	j.appendText(`{"v":2,"id":"b"}` + "\n")
	_, err := audit.Verify(t.Context(), j.dir, time.Time{})
	testkit.Contains(t, fmt.Sprint(err), ".jsonl:3 has a record of version 2", "update it")
}

func TestALostHeadStillShowsAfterMoreCalls(t *testing.T) {
	for loss, lose := range map[string]func(string) error{
		"removed": os.Remove,
		"emptied": func(head string) error { return os.Truncate(head, 0) },
		"damaged": func(head string) error { return os.WriteFile(head, []byte("9"+testkit.Read(head)), 0o600) },
	} {
		for name, goOn := range map[string]func(journal){
			"a call":                   func(j journal) { j.call("later", now) },
			"a draft":                  func(j journal) { j.draft("later")() },
			"a draft that never lands": func(j journal) { j.draft("later") },
			"the next day":             func(j journal) { j.call("later", now.Add(day)) },
		} {
			t.Run(loss+", then "+name, func(t *testing.T) {
				j := newJournal(t)
				j.call("yesterday", now.Add(-day))
				j.call("a", now)
				j.deny("b")
				j.rewrite(j.lines()[:2])
				must(t, lose(j.path(now, ".head")))
				for range 3 {
					j.broken("may have been removed")
					goOn(j.another(0))
				}
			})
		}
	}
}

func TestRacingFirstWritersLoseNoHead(t *testing.T) {
	for range 50 {
		j := newJournal(t)
		var wg sync.WaitGroup
		for i, w := range []journal{j, j.another(0), j.another(0)} {
			wg.Go(func() { _ = w.w.Begin(allowed(fmt.Sprint(i), now)) })
		}
		j.intact()
		wg.Wait()
		j.intact()
	}
}

func TestADroppedNewline(t *testing.T) {
	j := newJournal(t)
	j.deny("a")
	j.deny("b")
	j.rewrite([]string{strings.TrimSuffix(testkit.Read(j.file()), "\n")})
	j.broken(":2: the last line has no newline")
	following := j.read()
	following.expect(t, "a:denied b:denied")

	j.deny("c")
	j.broken("whose newline was removed")
	must(t, following.Poll())
	following.expect(t, "a:denied b:denied c:denied")
	j.read().expect(t, "a:denied b:denied c:denied")
}

func TestAnEditorsOtherMarks(t *testing.T) {
	j := newJournal(t)
	j.call("a", now)
	text := testkit.Read(j.file())
	j.rewrite([]string{strings.ReplaceAll(text, "\n", "\r\n")})
	j.broken("ends in CRLF")
	for _, put := range []string{"# reviewed\n", "\n", `{"seen":true}` + "\n"} {
		j.rewrite([]string{text, put})
		j.broken(":3: a line that is not a record was put in")
	}
	for _, torn := range []string{"\x00\x00}\n", `{"{"v":1,"i` + "\n"} {
		j.rewrite([]string{text, torn})
		j.intact()
	}
}
