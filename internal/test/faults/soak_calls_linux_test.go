package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

var soakAlone = flag.Bool("alone", false, "set by a test that has started a process for itself")

// soakCall is one call: what the seed chose for it, and what came of it.
type soakCall struct {
	tool     uint8         // in soakTools
	path     string        // what the guards go by
	patience time.Duration // if set, it is cancelled after that

	outcome host.Outcome // empty if it was not made
	runs    atomic.Int32
}

// soakCourse is the calls, by their numbers. It is all allocated before the first reading of the heap.
type soakCourse struct {
	*soakBed
	calls   []soakCall
	upsets  map[int]func() // what happens just before a call
	made    int
	reloads atomic.Int64

	counting sync.Mutex
	kills    map[string]int
}

func TestManyCallsAmidKillsRunOnceAndLeaveNothing(t *testing.T) {
	if !*soakAlone { // the readings are the whole process's
		runtime.LockOSThread() // the child ends with this thread
		cmd := exec.Command(testkit.Command("")[0], "-test.run=^"+t.Name()+"$",
			"-test.v", "-alone", fmt.Sprint("-soak=", *soak), fmt.Sprint("-seed=", *seed))
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		must(t, err)
		return
	}
	total, warmUp := length(4_000, 1_000_000), 500
	s := &soakCourse{calls: make([]soakCall, 1+2*warmUp+total), upsets: map[int]func(){}, kills: map[string]int{}, made: 1}
	s.plan(random(t), 1+2*warmUp, total*2/3, length(4, 100))

	// What is set up on first use stays, so the first workspace does not count.
	s.soakBed = newSoakBed(t, func(n int) { s.calls[n].runs.Add(1) })
	s.open()
	s.run(warmUp)
	s.close()
	closed := steadySoakReading(t, 0)

	s.open()
	s.run(warmUp)
	warm := steadySoakReading(t, soakChildren)
	began := time.Now()
	s.run(total * 3 / 4) // a little past the last kill, so that it has been noticed
	s.mend()
	s.calm.Store(true) // a restart would wipe out what leaks in one life of a child
	s.run(total - total*3/4)
	t.Logf("%d calls in %s", total, time.Since(began).Round(time.Millisecond))
	awaitSoakReading(t, "while open", warm)
	s.close()
	awaitSoakReading(t, "once closed", closed)
	s.check()
}

// plan chooses every call, and the upsets among the stormy ones from first on.
func (s *soakCourse) plan(choices *rand.Rand, first, stormy, rounds int) {
	for n := range s.calls {
		c := &s.calls[n]
		if c.tool = uint8(1 + choices.IntN(len(soakTools)-1)); choices.IntN(100) == 0 {
			c.tool = soakDeclared // a small share, since each takes a process
		}
		c.path = []string{soakHookDenies, soakRuleDenies, soakAllowed}[min(choices.IntN(20), 2)]
		if choices.IntN(25) == 0 {
			c.patience = 1 + time.Duration(choices.Int64N(int64(time.Millisecond)<<choices.IntN(4)))>>choices.IntN(8)
		}
	}
	// A round has a kill of each kind and then a reload, which cuts short the growing pause before a restart.
	span := stormy / rounds
	for round := range rounds {
		moments := choices.Perm(span)[:5]
		slices.Sort(moments)
		for i, kind := range choices.Perm(4) {
			n := first + round*span + moments[i]
			if c := &s.calls[n]; kind == len(soakResidents) {
				c.tool, c.path, c.patience = soakDeclared, soakLingers, 0
			} else if round%2 == 0 && (kind == soakPlugin || kind == soakBridged) {
				// by chance, few kills fall between a mark and its reply
				c.tool, c.path, c.patience = uint8(kind), soakLingers, 0
			} else {
				s.upsets[n] = func() { s.kill(soakResidents[kind], soakResidents[kind], ownChildren()...) }
			}
		}
		changed := append(slices.Clone(soakResidents), "nothing")[choices.IntN(4)]
		s.upsets[first+round*span+moments[4]] = func() { s.reload(changed); s.reloads.Add(1) }
	}
}

// kill kills the first of the processes whose command line has the text, and counts it under label.
func (s *soakCourse) kill(label, text string, pids ...int) {
	if slices.ContainsFunc(pids, func(pid int) bool { return killOwnChild(pid, text) }) {
		s.counting.Lock()
		defer s.counting.Unlock()
		s.kills[label]++
	}
}

// killMidCall kills the process of a lingering call, once that has left its mark.
func (s *soakCourse) killMidCall(ctx context.Context, n int) {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		var pid int
		if _, err := fmt.Sscanln(testkit.Read(s.dir, fmt.Sprint("pid.", n)), &pid); err == nil {
			s.kill(soakTools[s.calls[n].tool]+" in mid-call", "", pid)
			return
		}
	}
}

// run makes the next count calls, from all the callers at once.
func (s *soakCourse) run(count int) {
	var next atomic.Int64
	var running sync.WaitGroup
	for _, caller := range s.callers {
		running.Go(func() {
			for i := int(next.Add(1)); i <= count && !s.t.Failed(); i = int(next.Add(1)) {
				s.make(caller, s.made+i-1)
			}
		})
	}
	running.Wait()
	if s.made += count; s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *soakCourse) make(caller soakCaller, n int) {
	if upset := s.upsets[n]; upset != nil {
		upset()
	}
	c := &s.calls[n]
	if !caller.cancels {
		c.patience = 0
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if c.patience > 0 {
		defer time.AfterFunc(c.patience, cancel).Stop()
	}
	if c.path == soakLingers {
		go s.killMidCall(ctx, n)
	}
	tool := soakTools[c.tool]
	text, failed := caller.call(ctx, tool, fmt.Sprintf(`{"path":%q,"end":%d}`, c.path, n))
	right := fmt.Sprintf("%s %d.", c.path, n)
	if tool == "read_file" {
		right = soakLine
	}
	says := func(part string) bool { return strings.Contains(text, part) }
	switch stormy := !s.calm.Load(); {
	case !failed && c.path == soakAllowed && says(right):
		c.outcome = host.OK
	case failed && c.path != soakAllowed && says(fmt.Sprintf("denied by hook %q", c.path)):
		c.outcome = host.Denied
	case failed && ctx.Err() != nil:
		c.outcome = host.Interrupted
	case failed && stormy && says(`hook "hook" failed: was ended by signal 9`):
		c.outcome = host.Denied
	case failed && stormy && c.path == soakLingers && says("signal 9"),
		failed && stormy && strings.Contains(tool, "remote") && (says("was not repeated") || says("is not running")):
		c.outcome = host.Failed
	default:
		s.t.Errorf("call %d, to %s for %q: failed is %t, with %q", n, tool, c.path, failed, text)
	}
}

// check holds the replies against the marks and the audit log.
func (s *soakCourse) check() {
	t, calls := s.t, s.calls[:s.made]
	for mark := range strings.FieldsSeq(testkit.Read(s.dir, guardMarks)) {
		n, err := strconv.Atoi(mark)
		must(t, err)
		calls[n].runs.Add(1)
	}
	logged, tally, faults := make([]uint8, len(calls)), map[string]int{}, 0
	log := audit.Reader{Dir: audit.Dir(s.data), Emit: func(record audit.Call) error {
		n := soakInputOf(record.Input).End
		c, runs := &calls[n], calls[n].runs.Load()
		logged[n]++
		tally[record.Tool+" "+record.Outcome]++
		if runs > 1 || runs == 1 && (record.Decision != "allow" || c.path != soakAllowed && c.path != soakLingers) ||
			runs == 0 && record.Outcome == "ok" && record.Tool != "read_file" ||
			record.Tool != soakTools[c.tool] || record.Outcome == audit.Running ||
			record.Outcome != string(c.outcome) && c.outcome != host.Interrupted { // a caller that has left does not learn the outcome
			t.Errorf("call %d, for %q, ran %d times and came back as %s, and the log has %+v", n, c.path, runs, c.outcome, record)
			if faults++; faults == 10 {
				t.FailNow()
			}
		}
		return nil
	}}
	must(t, log.ReadAll())
	if n := slices.IndexFunc(logged[1:], func(records uint8) bool { return records != 1 }); n >= 0 || log.Damaged > 0 {
		t.Errorf("the log has call %d %d times, and %d damaged lines", n+1, logged[n+1], log.Damaged)
	}
	t.Logf("the log has %d calls, the warm-ups' too, with %d reloads among them", len(calls)-1, s.reloads.Load())
	for _, key := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%8d %s", tally[key], key)
	}
	s.counting.Lock()
	defer s.counting.Unlock()
	if t.Logf("killed: %v", s.kills); s.kills["soak hook"] == 0 || len(s.kills) <= len(soakResidents) {
		t.Error("too few kinds of child were killed for the rest to mean much")
	}
}
