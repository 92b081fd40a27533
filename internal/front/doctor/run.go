package doctor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/agents/connect"
	"github.com/basisd/basisd/internal/front/guard"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// run starts a program with the user's own environment, as their agent would be.
func run(ctx context.Context, dir string, stdin []byte, path string, args ...string) (child.Output, error) {
	// An agent that has started us would otherwise lend the hook its own project.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.Contains(variable, "_PROJECT_DIR=") })
	command := child.Command{Name: filepath.Base(path), Path: path, Args: append([]string{path}, args...), Dir: dir, Env: env}
	return child.Run(ctx, child.Job{Command: command, Stdin: stdin, Timeout: 30 * time.Second, Limit: 64 << 10})
}

// prove runs the configured line on a request that basisd denies, and looks for the denial.
func (w Workspace) prove(ctx context.Context, f Found) Check {
	i := slices.IndexFunc(f.Status.Hooks, func(h connect.Hook) bool { return h.Event == f.Events[0] })
	if i < 0 {
		return Check{"hook", Problem, "nothing is asked before a call", "basisd connect " + f.Name}
	}
	h := f.Status.Hooks[i]
	if h.InProject && !h.Ours && w.Gate != nil {
		detail := "not tried, since the line comes with the repository and could run anything: " + h.Line
		return Check{"hook", Warning, detail, "basisd doctor --trust"}
	}
	request := map[string]any{"hook_event_name": h.Event.Name, "tool_name": guard.Probe, "tool_input": struct{}{}, "cwd": w.Root}
	out, err := run(ctx, w.Root, rawjson.Must(request), "/bin/sh", "-c", h.Line)
	said := plain.Cut(strings.TrimSpace(out.Stderr.String()), 200)
	switch {
	case err != nil:
		return Check{"hook", Problem, "its line cannot be run: " + err.Error(), "basisd connect " + f.Name}
	case out.OK() && bytes.Contains(out.Stdout.Data, []byte(guard.Probe)):
		return Check{"hook", OK, "its line was run, and blocked a test call", ""}
	case OnPath("basisd") == "" && h.Ours:
		return Check{"hook", Problem, "its line does not find basisd", "put basisd on your PATH"}
	case !out.OK():
		return Check{"hook", Problem, fmt.Sprintf("its line %s: %s", out.Ending, said), "basisd check"}
	}
	return Check{"hook", Problem, "its line let a test call through, as an older basisd or a line that drops the answer would: " + h.Line,
		"see that `basisd version` on your PATH is this one, and that the line passes on what basisd prints"}
}

func checkVersion(ctx context.Context, f Found) Check {
	switch {
	case f.Path == "":
		return Check{"version", OK, "it is not installed here", ""}
	case f.Tested == "":
		return Check{"version", Warning, "basisd follows its documentation, and has not been run with it", ""}
	}
	out, _ := run(ctx, "/", nil, f.Path, "--version")
	version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(out.Stdout.String())
	if version == f.Tested {
		return Check{"version", OK, version + ", which basisd was tested with", ""}
	}
	detail := fmt.Sprintf("%s, and basisd was tested with %s", cmp.Or(version, "its version is unknown"), f.Tested)
	return Check{"version", Warning, detail, "have it make a call that the policy denies, and look at `basisd log`"}
}
