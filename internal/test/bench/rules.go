package main

import (
	"context"
	"fmt"
	"time"

	"github.com/basisd/basisd/hooks"
)

// hundredRules is what 100 rules add to a call that none of them stops, against one call to a bare server.
var hundredRules = benchmark{
	name:  "rules",
	roles: map[string]func() error{"bare-echo": serveBareEcho},
	measure: func(l *lab) ([]row, error) {
		with, err := l.inProcess(rules(100)...)
		if err != nil {
			return nil, err
		}
		without, err := l.inProcess()
		if err != nil {
			return nil, err
		}
		bare, err := l.connect(l.command(l.self, "bare-echo"))
		if err != nil {
			return nil, err
		}
		times, err := singles.medians(time.Microsecond, with, without, bare.single)
		if err != nil {
			return nil, err
		}
		return []row{{"", times[0] - times[1], times[2], "µs", 3}}, nil
	},
}

// rules returns n different rules, in four shapes. Half are about git, as the call is, and so get past their first test.
func rules(n int) (all []hooks.Hook) {
	shapes := []string{
		`commands.exists(c, c[0] in ["terraform", "tofu"] && "destroy" in c && "-target=stack%d" in c)`,
		`commands.exists(c, c[0] == "git" && "push" in c && "release-%d" in c && ("--force" in c || "-f" in c))`,
		`commands.exists(c, c[0] == "curl" && c.exists(a, a.matches("^https?://internal%d[.]")))`,
		`commands.exists(c, c[0] == "git" && c.exists(a, a.startsWith("--author=bot%d")))`,
	}
	for i := range n - 1 {
		all = append(all, hooks.Hook{Name: fmt.Sprint("rule-", i), When: fmt.Sprintf(shapes[i%len(shapes)], i)})
	}
	return append(all, hooks.Hook{Name: "last", When: fmt.Sprintf(`commands.exists(c, c[0] == "git" && %q in c)`, forbidden)})
}

func serveBareEcho() error {
	return serveBare(func(_ context.Context, input []byte) (string, error) { return string(input), nil })
}
