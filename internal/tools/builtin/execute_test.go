package builtin

import (
	"context"
	"errors"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestExecute(t *testing.T) {
	t.Setenv("PRIVATE", "hidden")
	dir := testkit.Dir(t, "-- a script --\n#!/bin/sh\npwd\n")
	for _, c := range []struct {
		argv []string
		want string
	}{
		{[]string{"sh", "-c", "echo out; echo err >&2; exit 3"}, `{"exit_code":3,"stdout":"out\n","stderr":"err\n"}`},
		{[]string{"echo", "${PRIVATE}", "*", "a && b"}, `{"exit_code":0,"stdout":"${PRIVATE} * a && b\n","stderr":""}`},
		{[]string{"sh", "-c", `cat; echo "[$PRIVATE]"`}, `{"exit_code":0,"stdout":"[]\n","stderr":""}`},
		{[]string{"./a script"}, `{"exit_code":0,"stdout":"` + dir + `\n","stderr":""}`},
		{[]string{"sh", "-c", `printf 'caf\351'`}, `{"exit_code":0,"stdout":"caf\ufffd","stderr":""}`},
		{[]string{"sh", "-c", "kill -9 $$"}, `{"exit_code":137,"stdout":"","stderr":""}`},
	} {
		result, err := call(t.Context(), dir, Execute, object{"argv": c.argv})
		must(t, err)
		equal(t, result.IsError, false)
		equal(t, result.Text(), c.want)
		equal(t, string(result.Structured), c.want)
	}
}

func TestAProgramThatCannotStart(t *testing.T) {
	dir := testkit.Dir(t, "-- notes --\n")
	for program, want := range map[string]string{
		"ls -l":           "there is no shell",
		"./build --fast":  "there is no shell",
		"ls|wc":           "there is no shell",
		"no-such-program": "not on PATH",
		"./notes":         "not executable",
	} {
		refuse(t, dir, Execute, object{"argv": []string{program}}, want)
	}
}

func TestATimeoutKeepsTheOutput(t *testing.T) {
	result, err := call(t.Context(), testkit.Dir(t, ""), Execute, `{"argv":["sh","-c","echo begun; exec sleep 600"],"timeout":1.0}`)
	must(t, err)
	equal(t, result.IsError, true)
	equal(t, result.Text(), `{"exit_code":143,"stdout":"begun\n","stderr":"","timed_out":true}`)
}

func TestCancellingEndsTheProgram(t *testing.T) {
	dir := testkit.Dir(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := call(ctx, dir, Execute, `{"argv":["sh","-c","sleep 600 & echo $! >pid; wait"]}`)
		ended <- err
	}()
	testkit.Eventually(t, "it has started", func() bool { return testkit.Read(dir, "pid") != "" })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	testkit.Gone(t, testkit.Read(dir, "pid"))
}
