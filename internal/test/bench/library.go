package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
)

// forbidden is the text that the last hook of a benchmark denies, which shows that the whole chain is asked.
const forbidden = "--forbidden"

// pretender is the echo tool in Go. It tells hooks of a command, and runs none.
type pretender struct{ tool.Tool }

func (pretender) Plan(in tool.Input) (tool.Plan, error) { //nolint:unparam // tool.Planner has this signature
	text, _ := in.Fields()["text"].(string)
	return tool.Plan{Input: in, Command: []string{"git", "commit", "-m", text}}, nil
}

func (l *lab) runtime() host.RuntimeBuilder {
	return host.NewRuntimeBuilder().WithConfigDir(filepath.Join(l.home, "config")).WithDataDir(filepath.Join(l.home, "data"))
}

// withGoEcho opens a workspace with the pretender and these hooks, and sees that the last of them is in force.
func (l *lab) withGoEcho(chain ...hooks.Hook) (*host.Workspace, error) {
	type input struct {
		Text string   `json:"text"`
		List []string `json:"list,omitempty"`
	}
	echo := tool.Func(echoName, echoDescription, func(_ context.Context, _ tool.Call, in input) (string, error) { return in.Text, nil })
	w, err := host.NewWorkspaceBuilder(l.home).WithRuntimeBuilder(l.runtime()).WithTool(pretender{echo}).WithHooks(chain...).Open(l.ctx)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = w.Close() })
	if len(chain) > 0 {
		err = deniedBy(chain[len(chain)-1].Name, l.echoIn(w, []byte(`{"text":"`+forbidden+`"}`), ""))
	}
	return w, err
}

// inProcess returns one Workspace.Call of the pretender, under these hooks.
func (l *lab) inProcess(chain ...hooks.Hook) (step, error) {
	w, err := l.withGoEcho(chain...)
	calls := 0
	return func() error {
		calls++
		text := strconv.Itoa(calls)
		return l.echoIn(w, []byte(`{"text":"`+text+`"}`), text)
	}, err
}

func (l *lab) echoIn(w *host.Workspace, input []byte, reply string) error {
	result, err := w.Call(l.ctx, host.Request{Tool: echoName, Input: input, Agent: "bench"})
	if err == nil && result.Text() != reply {
		err = fmt.Errorf("a wrong reply to %.100s: %.100s", input, result.Text())
	}
	return err
}
