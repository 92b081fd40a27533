package main

import (
	"time"

	"github.com/basisd/basisd/hooks"
)

// remembering is what it adds to a call that its rule keeps state, against one call to a bare server.
var remembering = benchmark{name: "marks", measure: func(l *lab) ([]row, error) {
	bare, err := l.connect(l.command(l.self, "bare-echo"))
	if err != nil {
		return nil, err
	}
	steps := []step{bare.single}
	for _, rule := range []hooks.Hook{
		{When: `tool == "other"`},
		{When: `"private" in marks`},
		{When: `true`, Set: []string{"seen"}, Scope: hooks.Workspace},
		{When: `true`, Limit: hooks.Limit{Calls: 1000, Per: 5 * time.Millisecond}}, // so brief that it is never reached
	} {
		rule.Name = "rule"
		call, err := l.inProcess(rule, rules(1)[0])
		if err != nil {
			return nil, err
		}
		steps = append(steps, call)
	}
	times, err := singles.medians(time.Microsecond, steps...)
	if err != nil {
		return nil, err
	}
	added := func(name string, i int) row { return row{name, times[i] - times[1], times[0], "µs", 1} }
	return []row{added("tested", 2), added("set", 3), added("a limit", 4)}, nil
}}
