package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
)

// forbidden is the text that the last hook of a benchmark denies, which shows that the whole chain is asked.
const forbidden = "--forbidden"

// pretender is the echo tool in Go. It tells hooks of a command, and runs none.
type pretender struct{ tool.Tool }

func (pretender) Plan(in tool.Input) (tool.Plan, error) { //nolint:unparam // tool.Planner has this signature
	return tool.Plan{Input: in, Command: []string{"git", "commit", "-m", fmt.Sprint(in.Fields()["text"])}}, nil
}

// inProcess opens a workspace with these hooks, and returns one Workspace.Call of its echo tool.
func (l *lab) inProcess(chain ...hooks.Hook) (step, error) {
	type input struct {
		Text string `json:"text"`
	}
	echo := tool.Func(echoName, echoDescription, func(_ context.Context, _ tool.Call, in input) (string, error) { return in.Text, nil })
	runtime := host.NewRuntimeBuilder().WithConfigDir(filepath.Join(l.home, "config")).WithDataDir(filepath.Join(l.home, "data"))
	w, err := host.NewWorkspaceBuilder(l.home).WithRuntimeBuilder(runtime).WithTool(pretender{echo}).WithHooks(chain...).Open(l.ctx)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = w.Close() })
	call := func(text string) (tool.Result, error) {
		return w.Call(l.ctx, host.Request{Tool: echoName, Input: []byte(`{"text":"` + text + `"}`), Agent: "bench"})
	}
	if len(chain) > 0 {
		want := fmt.Sprintf("denied by hook %q", chain[len(chain)-1].Name)
		if _, err := call(forbidden); !strings.Contains(fmt.Sprint(err), want) {
			return nil, fmt.Errorf("got the error %q, want %s", fmt.Sprint(err), want)
		}
	}
	calls := 0
	return func() error {
		calls++
		text := strconv.Itoa(calls)
		result, err := call(text)
		if err == nil && result.Text() != text {
			err = fmt.Errorf("a wrong reply to call %s: %s", text, result.Text())
		}
		return err
	}, nil
}
