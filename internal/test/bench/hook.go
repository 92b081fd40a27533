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

const everydayCommand = "go test ./... && git status --short"

// fiveRules is a starter policy with its rules written out, and no packs.
//
//go:embed five_rules.yaml
var fiveRules []byte

// agentHook is `basisd hook claude` under the starter policy, beside `basisd mcp` and alone,
// against cc-safety-net, and against itself under five rules.
var agentHook = benchmark{name: "hook", measure: func(l *lab) ([]row, error) {
	served, alone, plain := filepath.Join(l.home, "served"), filepath.Join(l.home, "alone"), filepath.Join(l.home, "plain")
	in := func(dir string, args ...string) *exec.Cmd {
		cmd := l.basisd()
		cmd.Args, cmd.Dir = append(cmd.Args[:1], args...), dir // as an agent starts it, with no -C
		return cmd
	}
	err := errors.Join(os.MkdirAll(plain+"/.basis", 0o755), os.WriteFile(plain+"/.basis/hooks.yaml", fiveRules, 0o644),
		os.Mkdir(served, 0o755), os.Mkdir(alone, 0o755), in(served, "init").Run(), in(alone, "init").Run())
	if err != nil {
		return nil, fmt.Errorf("basisd init: %w", err)
	}
	if _, err := l.connect(in(served, "mcp")); err != nil {
		return nil, err
	}
	asked := func(hook *exec.Cmd, tool string, input object) *exec.Cmd {
		hook.Stdin = bytes.NewReader(rawjson.Must(object{
			"hook_event_name": "PreToolUse", "cwd": hook.Dir, "session_id": "bench", "tool_use_id": rand.Text(),
			"tool_name": tool, "tool_input": input,
		}))
		return hook
	}
	shell := func(dir, command string) *exec.Cmd {
		return asked(in(dir, "hook", "claude"), "Bash", object{"command": command})
	}
	peer := func(command string) *exec.Cmd {
		cmd := l.command("cc-safety-net", "hook", "--claude-code")
		cmd.Dir = alone
		return asked(cmd, "Bash", object{"command": command})
	}
	// No objection is silence, so first see that each policy is in force.
	const forced = "git push --force"
	for _, hook := range []*exec.Cmd{shell(served, forced), shell(alone, forced), shell(plain, forced), peer(forced)} {
		denial, err := hook.Output()
		if err != nil || !bytes.Contains(denial, []byte(`"permissionDecision":`)) {
			return nil, errors.Join(fmt.Errorf("%s, in %s, answered a forced push with %q", hook, hook.Dir, denial), err)
		}
	}
	write := func(dir string) error {
		return prints(asked(in(dir, "hook", "claude"), "Write", object{"file_path": dir + "/main.go", "content": "x"}), "")
	}
	times, err := turns{rounds: 100, times: 1}.medians(time.Millisecond,
		func() error { return prints(shell(served, everydayCommand), "") },
		func() error { return prints(shell(alone, everydayCommand), "") },
		func() error { return prints(peer(everydayCommand), "") },
		func() error { return prints(shell(plain, everydayCommand), "") },
		func() error { return write(alone) },
		func() error { return write(plain) })
	if err != nil {
		return nil, err
	}
	return []row{
		{"beside the server", times[0], times[2], "ms", 0.07}, {"alone", times[1], times[2], "ms", 0.4},
		{"all packs", times[1], times[3], "ms", 1}, {"all packs, a write", times[4], times[5], "ms", 1},
	}, nil
}}
