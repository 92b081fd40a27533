// Package builtin is the file and command tools that every workspace has.
//
// The tools keep no state: each call works in its own workspace, through an os.Root.
package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/basisd/basisd/tool"
)

// Execute names the one tool that starts programs.
const Execute = "execute"

// Tools returns the built-in tools. Each is a [tool.Planner], and may serve many workspaces at once.
// The file tools never write in ours, basisd's own folders, should one lie inside a workspace, nor read the logins there.
func Tools(ours ...string) []tool.Tool {
	return []tool.Tool{
		listFiles, readFile.sparing(ours), searchFiles.sparing(ours), writeFile.sparing(ours), editFile.sparing(ours), execute,
	}
}

// request is a tool's decoded input.
type request interface {
	plan() tool.Plan
	run(context.Context, workspace) (tool.Result, error)
}

// checker is a request with rules that its schema cannot state.
type checker interface{ check() error }

// builtin is a tool whose work is done by its request.
type builtin[R request] struct {
	spec     tool.Spec
	defaults R
	ours     []string
}

func (b builtin[R]) sparing(ours []string) *builtin[R] {
	b.ours = ours
	return &b
}

func (b *builtin[R]) Spec() tool.Spec { return b.spec }

func (b *builtin[R]) Plan(in tool.Input) (tool.Plan, error) {
	r, err := b.decode(in.JSON())
	if err != nil {
		return tool.Plan{}, err
	}
	plan := r.plan()
	plan.Input = in
	return plan, nil
}

func (b *builtin[R]) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	r, err := b.decode(call.Input)
	if err != nil {
		return tool.Result{}, err
	}
	w, err := b.open(placeOf(ctx), call.Workspace, r.plan())
	if err != nil {
		return tool.Result{}, err
	}
	defer w.root.Close()
	return r.run(ctx, w)
}

func (b *builtin[R]) open(p Place, dir string, plan tool.Plan) (workspace, error) {
	if annex, ok := p.annexFor(slices.Concat(plan.Reads, plan.Writes)); ok {
		return annex.open(len(plan.Writes) > 0)
	}
	w, err := openWorkspace(dir)
	w.ours, w.copy = b.ours, p.Copy
	return w, err
}

func (b *builtin[R]) decode(input json.RawMessage) (R, error) {
	r := b.defaults
	err := json.Unmarshal(input, &r)
	if c, ok := any(r).(checker); ok && err == nil {
		err = c.check()
	}
	return r, err
}

func invalid(property, format string, args ...any) error {
	return &tool.InputError{Problems: []tool.Problem{{Path: []string{property}, Message: fmt.Sprintf(format, args...)}}}
}

// integer is JSON Schema's integer, which unlike Go's may be written 2.0 or 1e3.
type integer int64

// unbounded is more than any file has of lines or bytes.
const unbounded = 1 << 53

func (n *integer) UnmarshalJSON(text []byte) error {
	f, _ := strconv.ParseFloat(string(text), 64) // the schema has passed it, so it can only be too large
	*n = integer(min(f, unbounded))
	return nil
}
