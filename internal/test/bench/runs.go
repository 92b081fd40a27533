package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/anthropic"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

const (
	runsAtOnce       = 200
	runSteps         = 10
	runsAllowanceMiB = 300
)

// answeredBy returns a runtime whose provider is the mock at url.
func answeredBy(url, home string) host.RuntimeBuilder {
	return host.NewRuntimeBuilder().WithConfigDir(filepath.Join(home, "config")).WithDataDir(filepath.Join(home, "data")).
		WithProvider(anthropic.New(anthropic.Options{APIKey: modeltest.Key, BaseURL: url}))
}

// prepareRun holds Prepare against an Open of examples/repo.
var prepareRun = benchmark{name: "prepare", measure: func(l *lab) ([]row, error) {
	mock := modeltest.StartUnrecorded(modeltest.Replies())
	defer mock.Close()
	builder := host.NewWorkspaceBuilder(filepath.Join(filepath.Dir(l.self), "../examples/repo")).
		WithRuntimeBuilder(answeredBy(mock.URL, l.home))
	var w *host.Workspace
	open := func() (err error) {
		if w, err = builder.Open(l.ctx); err == nil {
			opened := w
			l.closers = append(l.closers, func() { _ = opened.Close() })
		}
		return err
	}
	times, err := turns{rounds: 15, times: 1}.medians(time.Microsecond, open, func() error {
		_, err := w.Prepare(host.RunOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return []row{{"", times[1], times[0], "µs", 0.01}}, nil
}}

// manyRuns is the peak memory of a process with many runs going. None can take a second step until all have taken their first.
var manyRuns = benchmark{name: "runs", roles: map[string]func() error{"runner": runner}, measure: func(l *lab) ([]row, error) {
	var started sync.WaitGroup
	started.Add(runsAtOnce)
	mock := modeltest.StartUnrecorded(func(r modeltest.Request) modeltest.Reply {
		switch len(r.Messages) / 2 {
		case 0:
			started.Done()
			started.Wait()
		case runSteps:
			return modeltest.Reply{Text: r.Messages[0].Text}
		}
		return modeltest.Reply{Text: "Reading on.", Calls: []modeltest.Call{{Name: "read_file", Arguments: `{"path": "file"}`}}}
	})
	defer mock.Close()
	if err := os.WriteFile(filepath.Join(l.home, "file"), []byte(strings.Repeat(readLine, 64)), 0o644); err != nil {
		return nil, err
	}
	cmd := l.command(l.self, "runner")
	cmd.Env = append(cmd.Env, "MOCK="+mock.URL)
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return []row{{"", peakMiB(cmd.ProcessState), runsAllowanceMiB, "MiB", 1}}, nil
}}

func runner() error {
	ctx, home := context.Background(), os.Getenv("HOME")
	store, err := sqlstore.Open(ctx, filepath.Join(home, "db"))
	if err != nil {
		return err
	}
	defer store.Close()
	w, err := host.NewWorkspaceBuilder(home).WithModel(model.Newest()).
		WithRuntimeBuilder(answeredBy(os.Getenv("MOCK"), home).WithStore(store)).Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	errs := make([]error, runsAtOnce)
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() { errs[i] = echoRun(ctx, w, strconv.Itoa(i)) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func echoRun(ctx context.Context, w *host.Workspace, prompt string) error {
	session, err := w.Prepare(host.RunOptions{})
	if err != nil {
		return err
	}
	report, err := session.Send(ctx, prompt, nil)
	if err == nil && report.Text != prompt {
		err = fmt.Errorf("run %s was answered with %q", prompt, report.Text)
	}
	return err
}
