package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
)

// tenfold is the most that ten times the job may cost.
const tenfold = 12

// growth does jobs at one size and at ten times that. It works in this process, where no start-up hides the growth.
var growth = benchmark{name: "growth", measure: func(l *lab) (rows []row, err error) {
	for _, job := range []struct {
		name    string
		size    int
		prepare func(size int) (step, error)
	}{
		{"tools", 200, l.withTools},
		{"hooks", 100, l.withRules},
		{"input text", 800 << 10, l.withText},
		{"input values", 10_000, l.withValues},
		{"log", 10_000, l.withLog},
	} {
		large, largeErr := job.prepare(10 * job.size)
		small, smallErr := job.prepare(job.size)
		if err := errors.Join(largeErr, smallErr); err != nil {
			return nil, fmt.Errorf("%s: %w", job.name, err)
		}
		// The small job runs ten times a turn, so that it too pays for collecting its garbage.
		times, err := turns{rounds: 7, times: 1}.medians(time.Millisecond, large, small.times(10))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", job.name, err)
		}
		rows = append(rows,
			row{job.name, times[0], times[1] / 10, "ms", tenfold},
			row{job.name + ", memory", large.allocatedMiB(), small.allocatedMiB(), "MiB", tenfold})
	}
	return rows, nil
}}

func (s step) times(n int) step {
	return func() (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = s()
		}
		return err
	}
}

// allocatedMiB is all that the step allocates, which its peak cannot exceed.
func (s step) allocatedMiB() float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_ = s() // it has been checked, in being timed
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / (1 << 20)
}

func (l *lab) withTools(n int) (step, error) {
	dir := filepath.Join(l.home, fmt.Sprint("tools", n))
	return l.wholeLife(dir, n), writeManifest(dir, "tools", catTools(n, dir))
}

func (l *lab) withRules(n int) (step, error) {
	dir := filepath.Join(l.home, fmt.Sprint("rules", n))
	var entries []object
	for _, h := range rules(n) {
		entries = append(entries, object{"name": h.Name, "when": h.When})
	}
	return l.wholeLife(dir, 1), errors.Join(writeManifest(dir, "tools", catTools(1, dir)), writeManifest(dir, "hooks", entries))
}

// wholeLife is a step that opens a workspace, lists its tools, calls one and closes it.
func (l *lab) wholeLife(dir string, declared int) step {
	return func() error {
		w, err := host.NewWorkspaceBuilder(dir).WithRuntimeBuilder(l.runtime()).Open(l.ctx)
		if err != nil {
			return err
		}
		defer w.Close()
		if listed := len(w.Tools(l.ctx)); listed < declared {
			return fmt.Errorf("%d tools are listed, of %d", listed, declared)
		}
		return l.echoIn(w, []byte(`{"text":"whole"}`), `{"text":"whole"}`+"\n")
	}
}

func (l *lab) withText(bytes int) (step, error) {
	text := strings.Repeat("x", bytes)
	return l.withInput(`{"text":"`+text+`"}`, text)
}

func (l *lab) withValues(n int) (step, error) {
	return l.withInput(`{"text":"list","list":[`+strings.Repeat(`"an item",`, n-1)+`"the last"]}`, "list")
}

func (l *lab) withInput(input, reply string) (step, error) {
	w, err := l.withGoEcho(hooks.Hook{Name: "rule", When: oneRule["when"].(string)})
	data := []byte(input)
	return func() error { return l.echoIn(w, data, reply) }, err
}

func (l *lab) withLog(n int) (step, error) {
	dir := filepath.Join(l.home, fmt.Sprint("log", n))
	return func() error {
		read := 0
		err := (&audit.Reader{Dir: dir, Emit: func(audit.Call) error { read++; return nil }}).ReadAll()
		if err == nil && read != n {
			err = fmt.Errorf("read %d calls, of %d", read, n)
		}
		return err
	}, logCalls(dir, n, time.Millisecond)
}
