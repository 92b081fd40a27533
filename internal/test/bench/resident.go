package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/hooks"
)

// guardScript serves both ways: a spawned hook's input ends after one line.
const guardScript = `import json, sys
for line in sys.stdin:
    request = json.loads(line)
    bad = any("` + forbidden + `" in argv for argv in request["action"]["commands"])
    print(json.dumps({"id": request.get("id"), "decision": "deny" if bad else "allow"}), flush=True)
`

// residentHook is a whole call under a resident Python hook, against one under the same hook spawned.
var residentHook = benchmark{name: "resident", measure: func(l *lab) ([]row, error) {
	// The interpreter itself: a version manager's shim would slow every spawn, and flatter the ratio.
	python, err := l.command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		return nil, fmt.Errorf("finding python3: %w", err)
	}
	script := filepath.Join(l.home, "guard.py")
	if err := os.WriteFile(script, []byte(guardScript), 0o644); err != nil {
		return nil, err
	}
	hook := hooks.Hook{Name: "guard", Command: []string{string(python), script}, Env: map[string]string{"HOME": l.home}}
	spawned, err := l.inProcess(hook)
	if err != nil {
		return nil, err
	}
	hook.Resident = true
	resident, err := l.inProcess(hook)
	if err != nil {
		return nil, err
	}
	times, err := turns{rounds: 20, times: 20}.medians(time.Microsecond, resident, spawned)
	if err != nil {
		return nil, err
	}
	return []row{{"", times[0], times[1], "µs", 1.0 / 100}}, nil
}}
