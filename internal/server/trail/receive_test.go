package trail

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/test/testkit"
)

func (s server) problems() string {
	var all []string
	for _, m := range s.machines() {
		for _, p := range m.Problems {
			all = append(all, p.Day+": "+p.What)
		}
	}
	return strings.Join(all, "\n")
}

func TestLinesAreStoredOnceInWhateverOrderTheyCome(t *testing.T) {
	s, j := open(t), newJournal(t, t.TempDir())
	var want []string
	for i := range 30 {
		if j.run(fmt.Sprint(i)); i == 10 {
			j.edit(func(lines []string) []string { return append(lines, "\n", "\n", `{"v":1,"id":"torn`) })
		} else if i == 20 {
			j.clock = j.clock.AddDate(0, 0, 1)
		}
		want = append(want, fmt.Sprint(i, ":ok"))
	}
	lines := j.lines()
	batches := slices.Concat(slices.Collect(slices.Chunk(lines, 3)), slices.Collect(slices.Chunk(lines, 5)))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(batches), func(a, b int) { batches[a], batches[b] = batches[b], batches[a] })
	var group sync.WaitGroup
	for some := range slices.Chunk(batches, 10) {
		group.Go(func() {
			for _, batch := range some {
				err := s.Receive(t.Context(), "acme", []ship.Batch{{Machine: j.id, Lines: batch}})
				if _, failure := s.Update(t.Context(), "acme", nil, time.Time{}); err != nil || failure != nil {
					t.Error(err, failure)
				}
			}
		})
	}
	group.Wait()
	s.expect(strings.Join(want, " "))
	last := lines[len(lines)-1]
	head := audit.Head{Day: last.Day, Position: last.End}
	if m := s.machines()[0]; s.count("shipped_lines") != len(lines) || m.Problems != nil || m.Head != head {
		t.Errorf("%d lines of %d, from %+v", s.count("shipped_lines"), len(lines), m)
	}
	must(t, s.Reset(t.Context(), "acme"))
	s.expect(strings.Join(want, " "))
}

func TestAGapShowsUntilItIsFilled(t *testing.T) {
	s, j := open(t), newJournal(t, t.TempDir())
	j.deny("a", "b", "c", "d")
	j.clock = j.clock.AddDate(0, 0, 1)
	j.deny("e")
	lines := j.lines()
	for _, i := range []int{0, 2, 4} {
		s.receive(j, lines[i:i+1])
	}
	for _, i := range []int{1, 3} { // one between two that came, and the last of its day
		testkit.Contains(t, s.problems(), firstDay, "never arrived")
		s.receive(j, lines[i:i+1])
	}
	if got := s.problems(); got != "" {
		t.Error(got)
	}
}

func TestTamperingIsNoticedAndTheOriginalsStay(t *testing.T) {
	cut := func(from, to int) func(*journal) {
		return func(j *journal) { j.edit(func(lines []string) []string { return slices.Delete(lines, from, to) }) }
	}
	for name, c := range map[string]struct {
		shipped    int // lines, before the tampering
		tamper     func(*journal)
		says, kept string
	}{
		"cut before it is shipped": {0, cut(1, 2), `call "c"`, "a c d"},
		"cut from the middle":      {3, cut(1, 2), `call "c"`, "a b c d"},
		"cut from the end":         {3, cut(2, 3), `call "d"`, "a b c d"},
		"changed": {3, func(j *journal) {
			j.edit(func(lines []string) []string { lines[2] = strings.Replace(lines[2], "denied", "ok", 1); return lines })
		}, "was changed", "a b c d"},
		"written again with a sound chain": {3, func(j *journal) {
			must(t, os.RemoveAll(j.dir))
			j.clock = noon
			j.deny("a")
			j.clock = j.clock.Add(time.Second)
			j.deny("c")
		}, "its log was rewritten", "a b c d"},
	} {
		t.Run(name, func(t *testing.T) {
			s, j := open(t), newJournal(t, t.TempDir())
			j.deny("a", "b", "c")
			if s.receive(j, j.lines()[:c.shipped]); s.problems() != "" {
				t.Fatal(s.problems())
			}
			c.tamper(j)
			j.deny("d")
			s.receive(j, j.lines())
			testkit.Contains(t, s.problems(), firstDay, c.says)
			s.expect(strings.ReplaceAll(c.kept, " ", ":denied ") + ":denied")
		})
	}
}

func TestTamperingThatNoOneBatchShows(t *testing.T) {
	const forged = `{"v":1,"id":"forged","decision":"deny","outcome":"denied"}` + "\n"
	for says, tamper := range map[string]func(*journal){
		"has no link": func(j *journal) { j.edit(func(lines []string) []string { return append(lines, forged) }) },
		"have no links": func(j *journal) {
			testkit.Write(t, j.dir, "-- "+noon.AddDate(0, 0, 1).Format(time.DateOnly)+".jsonl --\n"+forged)
		},
		"not those that the next day's were linked to": func(j *journal) {
			j.clock = j.clock.AddDate(0, 0, 1)
			j.deny("next")
			j.edit(func(lines []string) []string { return append(lines[:1], strings.Repeat("\x00", len(lines[1])-1)+"\n") })
		},
	} {
		s, j := open(t), newJournal(t, t.TempDir())
		j.deny("a", "b")
		tamper(j)
		for line := range slices.Chunk(j.lines(), 1) {
			s.receive(j, line)
		}
		testkit.Contains(t, s.problems(), says)
	}
	s := open(t)
	must(t, s.Receive(t.Context(), "acme", []ship.Batch{{Machine: "m", Findings: []ship.Finding{{Day: firstDay, What: "it was cut"}}}}))
	testkit.Contains(t, s.problems(), firstDay+": the machine reports that it was cut")
}

func TestACallIsTheSameWhicheverOfItsLinesComesFirst(t *testing.T) {
	j := newJournal(t, t.TempDir())
	asked := []audit.Step{{By: "careful", Event: "pre_tool_use", Decision: "ask"}}
	own := j.add(audit.Entry{Call: audit.Call{ID: "own", Decision: "ask", Ending: audit.Ending{Steps: asked}}, Waiting: true})
	own.Decision, own.Waiting = "allow", false
	must(t, j.End("own", j.add(own).Time, audit.Ending{Outcome: "ok"}))
	j.add(audit.Entry{Call: audit.Call{ID: "agent's", Decision: "ask", Ending: audit.Ending{Outcome: "delegated"}}, Ref: "r"})
	lines := j.lines()
	report := fmt.Appendf(nil, `{"v":1,"time":%q,"ref":"r","refused":true}`+"\n", j.clock.Format(time.RFC3339))
	lines = append(lines, audit.NewLine(firstDay, lines[3].End, report))

	s, orders := open(t), [][]int{{0, 1, 2, 3, 4}, {0, 2, 1, 4, 3}, {1, 0, 2, 3, 4}, {1, 2, 0, 4, 3}, {2, 0, 1, 3, 4}, {2, 1, 0, 4, 3}}
	for _, order := range orders {
		j.id = fmt.Sprint(order)
		for _, i := range order {
			s.receive(j, lines[i:i+1])
			s.update()
		}
		calls := s.find(acme, Query{}.With("machine", j.id))
		if len(calls) != 2 || calls[0].Approval == nil || calls[0].Approval.Answer != audit.No ||
			calls[1].Outcome != "ok" || len(calls[1].Steps) != 1 {
			t.Errorf("in the order %v: %+v", order, calls)
		}
	}
}

func TestWhatAMachineHasNotSaidIsNotKnown(t *testing.T) {
	s, j := open(t), newJournal(t, t.TempDir())
	j.add(audit.Entry{Call: audit.Call{ID: "waits", Decision: "ask"}, Waiting: true})
	j.deny("changed")
	j.edit(func(lines []string) []string { return []string{lines[0], strings.Replace(lines[1], "denied", "ok", 1)} })
	s.receive(j, j.lines())
	calls := s.find(acme, Query{})
	if c := calls[1]; c.Decision != "ask" || !strings.Contains(c.Reason, "is not known") || c.Altered || !calls[0].Altered {
		t.Errorf("got %+v", calls)
	}
}

// Whatever a line holds, the index takes it, stays small, and goes on to the next.
func FuzzShippedLine(f *testing.F) {
	call := func(rest string) string { return `{"v":1,"id":"a","decision":"deny",` + rest + "}" }
	var steps strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&steps, `{"by":"r%d","event":"pre_tool_use","decision":"deny","input":{}},`, i)
	}
	for _, line := range []string{
		call(`"time":"2026-01-01T00:00:00+24:00"`), call(`"time":"0000-01-01T00:00:00+01:00"`), call(`"time":"9999-12-31T23:59:59-01:00"`),
		call(`"steps":[` + steps.String() + "{}]"), call(`"input":{"a":"` + strings.Repeat("word ", 1<<20) + `"}`),
		call(`"input":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)), call("\"input\":{\"a\":\"\xff\"}"),
		call(`"policy_digest":"\u0000","workspace":"/\u0000","agent":"\u0000","rules":["\u0000"],"ref":"\u0000"`),
		`{"v":1,"id":"a","outcome":"ok","time":"2026-01-01T00:00:00+24:00"}`, `{"v":1,"ref":"r","after":"2026-01-01:x"}`, `{"v":1}`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, j := open(t), newJournal(t, t.TempDir())
		s.receive(j, []audit.Line{audit.NewLine(firstDay, audit.Position{}, []byte(strings.ReplaceAll(text, "\n", "")+"\n"))})
		j.deny("the next")
		s.receive(j, j.lines())
		page, err := json.Marshal(s.find(acme, Query{}))
		_, summaryErr := s.Summary(t.Context(), acme, Query{})
		if must(t, err, summaryErr); len(page) > 4<<20 || !utf8.Valid(page) || !bytes.Contains(page, []byte("the next")) {
			t.Errorf("%d bytes: %.300q", len(page), page)
		}
		s.machines()
	})
}

func TestARefusedRequestStoresNothing(t *testing.T) {
	s, good, bad := open(t), newJournal(t, t.TempDir()), newJournal(t, t.TempDir())
	good.deny("a")
	var scattered []audit.Line
	for i := range maxSpans + 1 {
		scattered = append(scattered, audit.NewLine(firstDay, audit.Position{Offset: int64(10 * i)}, []byte("x\n")))
	}
	good.id, bad.id = "a", "b" // the order in which they are stored
	err := s.Receive(t.Context(), "acme", []ship.Batch{{Machine: good.id, Lines: good.lines()}, {Machine: bad.id, Lines: scattered}})
	if !errors.Is(err, ErrScattered) || s.count("shipped_lines")+s.count("machines") != 0 {
		t.Errorf("got %v, with %d lines stored", err, s.count("shipped_lines"))
	}
}

func TestAMachineOnAnOldPolicyStandsOut(t *testing.T) {
	s := open(t)
	for host, uses := range map[string][]string{
		"updated":   {"1 /a/shop old", "3 /a/shop new"},
		"behind":    {"2 /b/shop old", "5 /b/shop old", "6 /b/blog other"},
		"newcomer":  {"7 /c/shop old", "8 /c/blog stale"},
		"elsewhere": {"0 /d/blog other"},
	} {
		j := newJournal(t, t.TempDir())
		j.host = host
		for _, use := range uses {
			c, minute := audit.Call{ID: use}, 0
			_, err := fmt.Sscan(use, &minute, &c.Workspace, &c.PolicyDigest)
			must(t, err)
			c.Time = noon.Add(time.Duration(minute) * time.Minute)
			j.add(audit.Entry{Call: c})
		}
		s.receive(j, j.lines())
	}
	var got []string
	for _, m := range s.machines() {
		for _, p := range m.Policies {
			got = append(got, strings.Join([]string{m.Host, p.Project, p.Digest, p.Newer, fmt.Sprint(p.Others > p.Same)}, " "))
		}
	}
	want := []string{
		"behind blog other  false", "behind shop old new false", "newcomer blog stale  true", "newcomer shop old new false",
		"updated shop new  true", "elsewhere blog other  false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatHasExpiredOrBeenDeletedIsGone(t *testing.T) {
	s, old, recent := open(t), newJournal(t, t.TempDir()), newJournal(t, t.TempDir())
	old.add(audit.Entry{Call: audit.Call{ID: "old", PolicyDigest: "p"}})
	s.receive(old, old.lines())
	s.expect("old:denied")
	between := time.Now().Add(time.Microsecond)
	time.Sleep(time.Millisecond)
	recent.deny("recent")
	s.receive(recent, recent.lines())
	must(t, s.Expire(t.Context(), "acme", between))
	if s.expect("recent:denied"); len(s.machines()) != 1 || s.count("shipped_lines") != 1 {
		t.Errorf("%d machines and %d lines are left", len(s.machines()), s.count("shipped_lines"))
	}

	s.own.add(audit.Entry{Call: audit.Call{ID: "own", PolicyDigest: "p"}})
	s.update()
	must(t, s.Delete(t.Context(), "acme"))
	for _, table := range []string{"machines", "shipped_days", "shipped_lines", "calls", "call_terms", "call_cursors", "call_policies"} {
		if n := s.count(table); n != 0 {
			t.Errorf("%s still has %d rows", table, n)
		}
	}
}
