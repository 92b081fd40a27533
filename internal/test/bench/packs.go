package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/policy/packs"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// allPacks is a whole Workspace.Decide under the starter's packs, against one call to a bare server.
var allPacks = benchmark{name: "packs", measure: func(l *lab) ([]row, error) {
	b := host.NewWorkspaceBuilder(l.home).WithRuntimeBuilder(l.runtime())
	for _, name := range packs.Names() {
		if pack, _ := packs.Find(name); !pack.Grants() {
			b = b.WithHooks(hooks.Hook{Pack: name})
		}
	}
	w, err := b.Open(l.ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	bare, err := l.connect(l.command(l.self, "bare-echo"))
	if err != nil {
		return nil, err
	}
	judged := func(name string, input json.RawMessage, want hooks.Decision) step {
		return func() error {
			v, err := w.Decide(l.ctx, host.Request{Tool: name, Input: input})
			if err == nil && v.Decision != want {
				err = fmt.Errorf("%s: got %s, want %s", input, v.Decision, want)
			}
			return err
		}
	}
	shell := func(text string) json.RawMessage { return rawjson.Must(object{"argv": []string{"sh", "-c", text}}) }
	if err := judged("execute", shell("git reset --hard"), hooks.Deny)(); err != nil {
		return nil, err
	}
	times, err := singles.medians(time.Microsecond, bare.single,
		judged("execute", shell(everydayCommand), hooks.Allow),
		judged("execute", shell("rm -rf dist && grep -n TODO src/main.go > notes.txt"), hooks.Allow),
		judged("write_file", rawjson.Must(object{"path": "src/main.go", "content": "x"}), hooks.Allow))
	if err != nil {
		return nil, err
	}
	return []row{
		{"a command", times[1], times[0], "µs", 3},
		{"one with files", times[2], times[0], "µs", 3},
		{"a write", times[3], times[0], "µs", 3},
	}, nil
}}
