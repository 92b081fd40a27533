package main

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// nodeHook does the least that a hook can: it reads the request, and looks at the command.
const nodeHook = `if (JSON.parse(require("fs").readFileSync(0)).tool_input.command.includes("--force")) process.exit(2)`

const everydayCommand = "go test ./... && git status --short"

// fiveRules is a starter policy with its rules written out, and no packs.
//
//go:embed five_rules.yaml
var fiveRules []byte

// agentHook is `basisd hook claude` under the starter policy, against a one-line hook for node, and against itself under five rules.
var agentHook = benchmark{name: "hook", measure: func(l *lab) ([]row, error) {
	plain := filepath.Join(l.home, "plain")
	err := errors.Join(os.MkdirAll(plain+"/.basis", 0o755), os.WriteFile(plain+"/.basis/hooks.yaml", fiveRules, 0o644))
	if err = errors.Join(err, l.basisd("init").Run()); err != nil {
		return nil, fmt.Errorf("basisd init: %w", err)
	}
	asked := func(hook *exec.Cmd, tool string, input object) *exec.Cmd {
		hook.Stdin = bytes.NewReader(rawjson.Must(object{
			"hook_event_name": "PreToolUse", "cwd": l.home, "session_id": "bench", "tool_use_id": rand.Text(),
			"tool_name": tool, "tool_input": input,
		}))
		return hook
	}
	hook := func(dir, tool string, input object) *exec.Cmd {
		cmd := l.basisd("hook", "claude")
		cmd.Args = append(cmd.Args, "-C", dir)
		return asked(cmd, tool, input)
	}
	// No objection is silence, so first see that each policy is in force.
	for _, dir := range []string{l.home, plain} {
		denial, err := hook(dir, "Bash", object{"command": "git push --force"}).Output()
		if err != nil || !bytes.Contains(denial, []byte(`"permissionDecision":`)) {
			return nil, errors.Join(fmt.Errorf("the policy in %s answered a forced push with %q", dir, denial), err)
		}
	}
	command := object{"command": everydayCommand}
	write := func(dir string) error {
		return prints(hook(dir, "Write", object{"file_path": dir + "/main.go", "content": "x"}), "")
	}
	times, err := turns{rounds: 100, times: 1}.medians(time.Millisecond,
		func() error { return prints(hook(l.home, "Bash", command), "") },
		func() error { return prints(asked(l.command("node", "-e", nodeHook), "Bash", command), "") },
		func() error { return prints(hook(plain, "Bash", command), "") },
		func() error { return write(l.home) },
		func() error { return write(plain) })
	if err != nil {
		return nil, err
	}
	return []row{
		{"", times[0], times[1], "ms", 0.5}, {"all packs", times[0], times[2], "ms", 1},
		{"all packs, a write", times[3], times[4], "ms", 1},
	}, nil
}}
