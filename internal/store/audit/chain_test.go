package audit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/front/handover"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

// writeForever writes to two days at once, as around midnight, and sometimes through a draft.
func writeForever() {
	w := audit.NewWriter(os.Args[1], retention)
	for i, parent := 0, os.Getppid(); os.Getppid() == parent; i++ {
		c := allowed(fmt.Sprint(os.Getpid(), "-", i), now.Add(-time.Duration(i%2)*day))
		c.Input = []byte(sized(10 + i%7*1500))
		_, d := audit.WithDraft(context.Background())
		if i%3 > 0 {
			d = nil
		}
		err := w.BeginIn(d, audit.Entry{Call: c})
		if d != nil {
			file, lines := d.Lines()
			err = errors.Join(err, handover.Answer{LogFile: file, Records: lines}.Log())
			d.Written()
		}
		if err := errors.Join(err, w.End(c.ID, c.Time, audit.Ending{Outcome: "ok"})); err != nil {
			panic(err)
		}
		time.Sleep(time.Duration(i%4+i/10) * time.Millisecond) // ever slower, or the log outgrows a slow machine's verifying
	}
}

func TestNoFalseAlarmWhileProcessesWriteAndAreKilled(t *testing.T) {
	j := newJournal(t)
	start := func() *exec.Cmd {
		argv := testkit.Command("write-forever", j.dir)
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Stderr = os.Stderr
		must(t, cmd.Start())
		return cmd
	}
	kill := func(cmd *exec.Cmd) {
		must(t, cmd.Process.Kill())
		if _ = cmd.Wait(); cmd.ProcessState.Exited() {
			t.Error("a writer failed")
		}
	}
	writers := []*exec.Cmd{start(), start(), start(), start()}
	var heads []audit.Head
	for round, seen := 0, 0; round < 4; round++ {
		testkit.Eventually(t, "more is written", func() bool { return j.intact(heads...).Chained > seen+40 })
		v := j.intact()
		seen, heads = v.Chained, append(heads, v.Head)
		kill(writers[round])
		writers[round] = start()
	}
	for _, cmd := range writers {
		kill(cmd)
	}
	j.call("last", now)
	j.intact(heads...)
}

func TestFollowEndsThoughTheFileKeepsGrowing(t *testing.T) {
	j, read := newJournal(t), 0
	j.call("first", now)
	for range audit.Follow(j.dir, now.UTC().Format(time.DateOnly), audit.Cursor{}) {
		if read++; read < 10 {
			j.call("more", now)
		}
	}
	if read != 2 {
		t.Errorf("read %d lines, of the 2 that there were", read)
	}
}

func TestTheHeadFileCatchesUpWithRacingWriters(t *testing.T) {
	j := newJournal(t)
	writers := []journal{j, j.another(0), j.another(0)}
	for round := range 100 {
		var wg sync.WaitGroup
		for i, w := range writers {
			wg.Go(func() { _ = w.w.Begin(allowed(fmt.Sprint(round, "-", i), now)) })
		}
		wg.Wait()
		testkit.Contains(t, testkit.Read(j.path(now, ".head")), fmt.Sprint(audit.Size(j.dir, now.UTC().Format(time.DateOnly)), ":"))
	}
	j.intact()
}

func TestAWriteTornAnywhereIsNoBreak(t *testing.T) {
	for _, first := range []bool{true, false} {
		for cut := 1; ; cut += 7 {
			j := newJournal(t)
			if !first {
				j.call("before", now)
			}
			_, d := audit.WithDraft(t.Context())
			c := allowed("torn", now)
			c.Input = []byte(`{"v":1,"a":{"v":1}}`)
			must(t, j.w.BeginIn(d, audit.Entry{Call: c}))
			_, line := d.Lines()
			cut = min(cut, len(line)-1)
			j.appendText(string(line[:cut]))
			j.intact()
			j.appendText(string(line[:cut]))
			j.another(0).call("after", now)
			j.call("later", now)
			if v := j.intact(); v.Torn != 1 || v.Unchained != 0 {
				t.Fatalf("torn at %d: %+v", cut, v)
			}
			if cut == len(line)-1 {
				break
			}
		}
	}
}

func TestAWriterKilledBeforeItWroteTheHead(t *testing.T) {
	j := newJournal(t)
	j.call("yesterday", now.Add(-day))
	for _, id := range []string{"first", "second"} {
		_, d := audit.WithDraft(t.Context())
		must(t, j.another(0).w.BeginIn(d, audit.Entry{Call: allowed(id, now)}))
		j.intact()
		_, line := d.Lines()
		j.appendText(string(line))
		j.intact()
	}
	j.call("tomorrow", now.Add(day))
	j.intact()
}

func TestACallAcrossMidnight(t *testing.T) {
	j := newJournal(t)
	j.begin("long")
	j.call("next", now.Add(day))
	j.end("long")
	j.another(0).call("late", now)
	j.call("more", now.Add(day))
	if v := j.intact(); v.Days != 2 || v.Chained != 8 || v.Head.Day != now.Add(day).UTC().Format(time.DateOnly) {
		t.Errorf("%+v", v)
	}
}

func (j journal) callsAgo(days ...time.Duration) {
	for _, ago := range days {
		j.call("a", now.Add(-ago*day))
	}
}

func TestRetentionIsNoBreak(t *testing.T) {
	j := newJournal(t)
	j.callsAgo(20)
	old := j.intact().Head
	j.callsAgo(10, 5, 1)
	j.another(7*day).call("shorter", now)
	j.another(90*day).call("longer again", now)
	if v := j.intact(); v.Days != 3 || v.Expired != now.Add(-10*day).UTC().Format(time.DateOnly) {
		t.Errorf("%+v", v)
	}
	j.broken("proves nothing", old)

	must(t, j.w.End("very long", now.Add(-10*day), audit.Ending{Outcome: "ok"}))
	j.intact()

	must(t, os.Remove(j.path(now.Add(-5*day), ".jsonl")), os.Remove(j.path(now.Add(-5*day), ".head")))
	j.broken("the file was removed")
}

func TestRetentionByAnOlderBasisdIsNoBreak(t *testing.T) {
	j := newJournal(t)
	j.callsAgo(20, 1)
	must(t, os.WriteFile(filepath.Join(j.dir, "retention"), []byte("168h\n"), 0o600), os.Remove(j.path(now.Add(-20*day), ".jsonl")))
	j.intact()
	j.another(0).call("tidies", now)
	j.another(90*day).call("longer", now)
	j.intact()
}

func TestRetentionWhileVerifying(t *testing.T) {
	j := newJournal(t)
	for ago := range time.Duration(25) {
		j.callsAgo(26 - ago)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ago := range time.Duration(25) {
			w := audit.NewWriter(j.dir, (26-ago)*day)
			_ = w.Begin(allowed(fmt.Sprint(ago), now))
			w.Close()
		}
	}()
	defer func() { <-done }()
	for {
		select {
		case <-done:
			return
		default:
			j.intact()
		}
	}
}
