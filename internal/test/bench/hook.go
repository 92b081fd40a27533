package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os/exec"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// nodeHook does the least that a hook can: it reads the request, and looks at the command.
const nodeHook = `if (JSON.parse(require("fs").readFileSync(0)).tool_input.command.includes("--force")) process.exit(2)`

// agentHook is `basisd hook claude` under the starter policy, against a one-line hook for node.
var agentHook = benchmark{name: "hook", measure: func(l *lab) ([]row, error) {
	if err := l.basisd("init").Run(); err != nil {
		return nil, fmt.Errorf("basisd init: %w", err)
	}
	asked := func(hook *exec.Cmd, command string) *exec.Cmd {
		hook.Stdin = bytes.NewReader(rawjson.Must(object{
			"hook_event_name": "PreToolUse", "cwd": l.home, "session_id": "bench", "tool_use_id": rand.Text(),
			"tool_name": "Bash", "tool_input": object{"command": command},
		}))
		return hook
	}
	// No objection is silence, so first see that the policy is in force.
	denial, err := asked(l.basisd("hook", "claude"), "git push --force").Output()
	if err != nil {
		return nil, fmt.Errorf("basisd hook: %w", err)
	}
	if !bytes.Contains(denial, []byte(`"permissionDecision":`)) {
		return nil, fmt.Errorf("the starter policy answered a forced push with %q", denial)
	}
	const allowed = "go test ./... && git status --short"
	times, err := turns{rounds: 100, times: 1}.medians(time.Millisecond,
		func() error { return prints(asked(l.basisd("hook", "claude"), allowed), "") },
		func() error { return prints(asked(l.command("node", "-e", nodeHook), allowed), "") })
	if err != nil {
		return nil, err
	}
	return []row{{"", times[0], times[1], "ms", 0.5}}, nil
}}
