// Command todo is a plugin that keeps an agent's plan between calls.
//
// The list lives in the plugin's process: each open workspace has its own, for
// as long as its server runs. Its config is {"max_open": N}.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/basisd/basisd/plugins/sdk"
)

type config struct {
	MaxOpen int `json:"max_open"`
}

func main() {
	sdk.ServeWith(func(_ context.Context, c config) ([]sdk.Tool, error) {
		if c.MaxOpen < 0 {
			return nil, errors.New("max_open cannot be negative")
		}
		p := &plan{maxOpen: cmp.Or(c.MaxOpen, 50)}
		return []sdk.Tool{
			sdk.Func("todo_add", "Add steps to your plan.", p.add),
			sdk.Func("todo_done", "Mark a step of your plan as done.", p.finish),
			sdk.Func("todo_list", "Show your plan.", p.list),
		}, nil
	})
}

type plan struct {
	maxOpen int

	mu    sync.Mutex // calls are concurrent
	steps []step
	open  int
}

type step struct {
	title string
	done  bool
}

type addInput struct {
	Steps []string `json:"steps" jsonschema:"What is to be done, in order."`
}

func (p *plan) add(_ context.Context, _ sdk.Call, in addInput) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open+len(in.Steps) > p.maxOpen {
		return "", fmt.Errorf("a plan may have %d open steps, and this one has %d: finish some first", p.maxOpen, p.open)
	}
	for _, title := range in.Steps {
		p.steps = append(p.steps, step{title: title})
	}
	p.open += len(in.Steps)
	return p.render(), nil
}

type finishInput struct {
	Step int `json:"step" jsonschema:"The step's number."`
}

func (p *plan) finish(_ context.Context, _ sdk.Call, in finishInput) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.Step < 1 || in.Step > len(p.steps) {
		return "", fmt.Errorf("there is no step %d: the plan has %d", in.Step, len(p.steps))
	}
	if s := &p.steps[in.Step-1]; !s.done {
		s.done = true
		p.open--
	}
	return p.render(), nil
}

func (p *plan) list(context.Context, sdk.Call, struct{}) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.render(), "The plan is empty.\n"), nil
}

func (p *plan) render() string {
	var b strings.Builder
	for i, s := range p.steps {
		mark := ' '
		if s.done {
			mark = 'x'
		}
		fmt.Fprintf(&b, "%d. [%c] %s\n", i+1, mark, s.title)
	}
	return b.String()
}
