package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/sandbox"
)

// sandboxedExecute is execute in a private copy, against bwrap alone: with the same mounts, and with the fewest that echo needs.
var sandboxedExecute = benchmark{name: "sandbox", measure: func(l *lab) ([]row, error) {
	if err := sandbox.Probe(sandbox.Bubblewrap); err != nil {
		return nil, err
	}
	data := filepath.Join(l.home, "data")
	work, snapshot, scratch := filepath.Join(data, "work"), filepath.Join(data, "snapshot"), filepath.Join(data, "scratch")
	if err := errors.Join(os.MkdirAll(work, 0o700), os.MkdirAll(snapshot, 0o700)); err != nil {
		return nil, err
	}
	runtime := host.NewRuntimeBuilder().WithConfigDir(filepath.Join(l.home, "config")).WithDataDir(data)
	w, err := host.NewWorkspaceBuilder(work).WithRuntimeBuilder(runtime).WithPrivateCopy(host.PrivateCopy{
		Snapshot: snapshot, Scratch: scratch, Sandbox: host.Sandbox{Kind: sandbox.Bubblewrap},
	}).Open(l.ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()

	calls := 0
	ours := func() error {
		calls++
		input := fmt.Appendf(nil, `{"argv":["echo","%d"]}`, calls)
		result, err := w.Call(l.ctx, host.Request{Tool: "execute", Input: input, Agent: "bench"})
		if err == nil && result.Text() != fmt.Sprintf(`{"exit_code":0,"stdout":"%d\n","stderr":""}`, calls) {
			err = fmt.Errorf("a wrong reply to call %d: %s", calls, result.Text())
		}
		return err
	}
	bare := func(options []string) step {
		return func() error {
			calls++
			args := slices.Concat(options, []string{"/usr/bin/echo", strconv.Itoa(calls)})
			return prints(l.command("bwrap", args...), fmt.Sprintln(calls))
		}
	}
	same, err := sandbox.New(sandbox.Bubblewrap, false, nil, nil).For(work, scratch).Wrap(child.Command{Args: []string{"echo"}, Dir: work})
	if err != nil {
		return nil, err
	}
	status := slices.Index(same.Orders, "--json-status-fd")
	fewest := append(strings.Fields(`--unshare-all --die-with-parent --new-session --proc /proc --dev /dev --tmpfs /tmp --ro-bind /usr /usr
		--symlink usr/lib /lib --symlink usr/lib64 /lib64`), "--bind", work, work, "--chdir", work)
	rows := []row{{Unit: "ms", Target: 1.2}, {Name: "fewest mounts", Unit: "ms"}}
	// In pairs: of three steps, the middle one would never follow itself.
	for i, options := range [][]string{slices.Delete(same.Orders, status, status+2), fewest} {
		times, err := turns{40, 5}.medians(time.Millisecond, ours, bare(options))
		if err != nil {
			return nil, err
		}
		rows[i].Figure, rows[i].Floor = times[0], times[1]
	}
	return rows, nil
}}
