package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

var execute = &builtin[executeRequest]{
	defaults: executeRequest{Timeout: 30},
	spec: tool.Spec{
		Name: Execute,
		Description: "Run one program in the workspace root, with no input, and return its exit_code, stdout and stderr. " +
			`There is no shell: for pipes, redirections, globs or variables, run ["sh", "-c", "…"]. ` +
			"Whatever it leaves running in the background is ended with it.",
		SideEffect: tool.Process,
		InputSchema: []byte(`{
			"type": "object",
			"properties": {
				"argv": {"type": "array", "items": {"type": "string"}, "minItems": 1, ` +
			`"description": "The program, then each argument as its own item, as in [\"go\", \"test\", \"./...\"]."},
				"timeout": {"type": "integer", "minimum": 1, "maximum": 3600, "default": 30, ` +
			`"description": "Seconds until the program is stopped. Its output so far is still returned."}
			},
			"required": ["argv"],
			"additionalProperties": false
		}`),
	},
}

type executeRequest struct {
	Argv    []string
	Timeout integer
}

type execution struct {
	ExitCode int          `json:"exit_code"`
	Stdout   rawjson.Text `json:"stdout"`
	Stderr   rawjson.Text `json:"stderr"`
	TimedOut bool         `json:"timed_out,omitempty"`
}

func (r executeRequest) check() error {
	switch {
	case r.Argv[0] == "":
		return invalid("argv", "the first item must name a program")
	case slices.ContainsFunc(r.Argv, func(arg string) bool { return strings.ContainsRune(arg, 0) }):
		return invalid("argv", "an argument cannot hold the NUL character")
	}
	return nil
}

func (r executeRequest) plan() tool.Plan { return tool.Plan{Command: r.Argv} }

func (r executeRequest) run(ctx context.Context, w workspace) (tool.Result, error) {
	// With no origin, the arguments are final: a ${VAR} in them does not read our environment.
	command, err := launch.Site{Root: w.dir, Copy: w.copy}.Command(launch.Program{Kind: launch.Tool, Name: Execute, Argv: r.Argv})
	if r.meantForShell() && (err != nil || command.Check() != nil) {
		err = fmt.Errorf(`no program is called %.200q, and there is no shell to read a command line: `+
			`give each argument its own item, as in ["ls", "-l"], or run ["sh", "-c", "…"]`, r.Argv[0])
	}
	if err != nil {
		return tool.Result{}, child.NotStarted(err)
	}
	out, err := child.Run(ctx, child.Job{Command: command, Timeout: time.Duration(r.Timeout) * time.Second, Limit: tool.MaxOutput})
	switch {
	case err != nil:
		return tool.Result{}, child.NotStarted(err)
	case out.Stopped && ctx.Err() != nil:
		return tool.Result{}, context.Cause(ctx)
	}
	stderr := out.Stderr.String()
	if out.OutOfMemory {
		stderr += "\n[the program " + out.Ending + "]"
	}
	result := structured(execution{out.ExitCode, rawjson.Text(out.Stdout.String()), rawjson.Text(stderr), out.Stopped})
	result.IsError = out.Stopped || out.OutOfMemory
	return result, nil
}

func (r executeRequest) meantForShell() bool {
	return strings.ContainsAny(r.Argv[0], " \t\n|&;<>$=*") || slices.Contains([]string{"cd", "export", "source"}, r.Argv[0])
}

// structured returns an object both ways, since some clients read only the text.
func structured(object any) tool.Result {
	stream, _ := rawjson.NewStream(object) // our own types, which always encode
	raw := stream.Bytes()
	result := tool.Text(string(raw))
	result.Structured = raw
	return result
}
