// Package command makes declared tools: it reads their manifests, and runs each call's command line or sends its HTTP request.
package command

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
)

// Tool is a checked declaration, bound to a workspace. It is a [tool.Tool].
type Tool struct {
	site    launch.Site
	spec    tool.Spec
	program launch.Program
	inputs  inputs
	line    line
	request *request // in place of line
	timeout time.Duration
}

// Spec describes the tool.
func (c *Tool) Spec() tool.Spec { return c.spec }

// Program returns what the tool would start, or contact.
func (c *Tool) Program() launch.Program { return c.program }

// Digest identifies the declaration, wherever it was written.
func (c *Tool) Digest() string {
	if c.request != nil {
		return launch.Digest(c.spec, c.timeout, c.request.HTTP)
	}
	return launch.Digest(c.spec, c.timeout, c.line.source, c.program.Dir, c.program.Env, c.program.PassEnv)
}

// Plan fills in the defaults that the call needs, and builds its command line
// or its URL. A ${VAR} stays as written, since hooks and approvers read the plan.
func (c *Tool) Plan(in tool.Input) (tool.Plan, error) {
	in, err := c.inputs.withDefaults(in)
	if err != nil {
		return tool.Plan{}, err
	}
	mask := c.site.Vars(c.program).Mask
	if c.request != nil {
		m, err := c.request.render(in, mask)
		return tool.Plan{Input: in, URLs: []string{m.url}, Masked: true}, err
	}
	argv, err := c.line.render(in, mask)
	plan := tool.Plan{Input: in, Command: argv, Dir: c.site.StartDir(c.program, mask), Masked: true}
	for name, value := range c.program.Env {
		plan.Env = append(plan.Env, name+"="+value)
	}
	slices.Sort(plan.Env)
	return plan, err
}

// Call runs the command, or sends the request.
func (c *Tool) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	result, err := c.run(ctx, call.Input)
	if err != nil {
		err = fmt.Errorf("%s: %w", c.program, err)
	}
	return result, err
}

func (c *Tool) run(ctx context.Context, input json.RawMessage) (tool.Result, error) {
	in, err := tool.ParseInput(input)
	if err != nil {
		return tool.Result{}, err
	}
	if c.request != nil {
		return c.send(ctx, in)
	}
	command, err := c.site.CommandWith(c.program, func(expand func(string) string) ([]string, error) {
		return c.line.render(in, expand)
	})
	if err != nil {
		return tool.Result{}, child.NotStarted(err)
	}
	out, err := child.Run(ctx, child.Job{Command: command, Stdin: append(in.JSON(), '\n'), Timeout: c.timeout, Limit: tool.MaxOutput})
	if err != nil {
		return tool.Result{}, child.NotStarted(err)
	}
	if out.OK() {
		return tool.Text(out.Stdout.String()), nil
	}
	// A program that fails often repeats its arguments.
	output := command.Secrets.Hide(labelled("stderr", out.Stderr) + labelled("stdout", out.Stdout))
	return tool.Errorf("%s %s%s", c.program, out.Ending, output), nil
}

func labelled(label string, s child.Stream) string {
	if len(s.Data) == 0 {
		return ""
	}
	return "\n" + label + ":\n" + strings.TrimRight(s.String(), "\n")
}
