package audit_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/google/go-cmp/cmp"
)

// Users have logs like testdata/v1, so it must never be regenerated.
func TestVersion1KeepsOpening(t *testing.T) {
	r := newReading("testdata/v1")
	must(t, r.ReadAll())
	var got strings.Builder
	for _, c := range r.calls {
		c.Host = "" // which it stored, but did not show
		fmt.Fprintf(&got, "%s\n", rawjson.Must(c))
	}
	if diff := cmp.Diff(testkit.Read("testdata/v1.want"), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestALaterVersionAsksForAnUpdate(t *testing.T) {
	j := newJournal(t)
	j.call("a", now)
	j.appendText(`{"v":2,"id":"b"}` + "\n")
	testkit.Contains(t, fmt.Sprint(newReading(j.dir).ReadAll()), j.file(), "version 2", "update")
}

func TestAMissingLogIsEmpty(t *testing.T) { newJournal(t).read().expect(t, "") }

func TestCallsComeInTheOrderOfTheirDecisions(t *testing.T) {
	j := newJournal(t)
	j.begin("slow")
	j.call("quick", now)
	j.call("yesterday", now.Add(-day))
	j.end("slow")
	j.read().expect(t, "yesterday:ok slow:ok quick:ok")
}

func TestSinceLeavesOutEarlierCalls(t *testing.T) {
	j := newJournal(t)
	j.call("yesterday", now.Add(-day))
	j.call("just-before", now.Add(-time.Millisecond))
	j.call("then", now)
	r := newReading(j.dir)
	r.Since = now
	must(t, r.ReadAll())
	r.expect(t, "then:ok")
}

func beginAndExit() {
	if err := audit.NewWriter(os.Args[1], retention).Begin(allowed("orphan", now)); err != nil {
		panic(err)
	}
}

func TestAnUnfinishedCallRunsUntilItsProcessIsGone(t *testing.T) {
	j := newJournal(t)
	must(t, j.w.Begin(allowed("stale", now.Add(-2*day))))        // by now its process id may be another's
	must(t, j.w.Begin(allowed("namesake", now.Add(-time.Hour)))) // before a container's restart
	j.begin("ours")
	argv := testkit.Command("begin-and-exit", j.dir)
	must(t, exec.CommandContext(t.Context(), argv[0], argv[1:]...).Run())
	j.read().expect(t, "stale:interrupted namesake:interrupted orphan:interrupted ours:running")
}

func TestPollEmitsEachCallOnceWhenItEnds(t *testing.T) {
	j := newJournal(t)
	r := newReading(j.dir)
	poll := func(want string) {
		t.Helper()
		must(t, r.Poll())
		r.expect(t, want)
	}
	j.begin("slow")
	j.call("quick", now)
	poll("quick:ok")
	j.appendText(`{"v":1,"id":"slow",`)
	poll("quick:ok")
	j.appendText(`"outcome":"error"}` + "\n")
	poll("quick:ok slow:error")
	poll("quick:ok slow:error")
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	j := newJournal(t)
	j.call("before", now)
	j.appendText(`{"v":1,"id":"torn","input":{"v":1,"id":"decoy","decision":"deny","outcome":"denied"}`)
	j.call("glued", now)
	j.appendText("\x00\x00\x00\n")
	j.call("after", now)
	r := j.read()
	if r.expect(t, "before:ok glued:ok after:ok"); r.Damaged != 2 {
		t.Errorf("%d lines count as damaged, want 2", r.Damaged)
	}
}

func TestALongCallDoesNotHoldBackThousandsOfOthers(t *testing.T) {
	j := newJournal(t)
	j.begin("long")
	j.appendText(strings.Repeat(`{"v":1,"id":"short","decision":"deny","outcome":"denied"}`+"\n", 5000))
	j.end("long")
	r := j.read()
	if last := r.calls[len(r.calls)-1]; len(r.calls) != 5001 || last.ID != "long" || last.Outcome != "ok" {
		t.Errorf("%d calls, ending with %s:%s", len(r.calls), last.ID, last.Outcome)
	}
}
