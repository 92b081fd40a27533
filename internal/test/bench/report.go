package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// row is one figure, and the floor that it is held against.
type row struct {
	Name          string
	Figure, Floor float64
	Unit          string
	Target        float64 // the most that Figure may be as a multiple of Floor, or the least of a rate; zero for none
}

const perSecond = "calls/s"

func (r row) missed() bool {
	if strings.HasSuffix(r.Unit, "/s") {
		return r.Figure < r.Target*r.Floor
	}
	return r.Target > 0 && r.Figure > r.Target*r.Floor
}

// report prints one table. It goes on past a benchmark that fails or misses, and returns them all.
func report(ctx context.Context, chosen []benchmark) error {
	fmt.Printf("%-29s %9s %9s %-7s %8s %7s\n", "benchmark", "figure", "floor", "unit", "ratio", "target")
	var failures []error
	for _, b := range chosen {
		rows, err := b.run(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", b.name, err))
		}
		for _, r := range rows {
			name, ratio, target := strings.TrimSuffix(b.name+", "+r.Name, ", "), r.Figure/r.Floor, "-"
			if r.Target > 0 {
				target = fmt.Sprintf("%.2f", r.Target)
			}
			fmt.Printf("%-29s %9.1f %9.1f %-7s %8.4f %7s\n", name, r.Figure, r.Floor, r.Unit, ratio, target)
			if r.missed() {
				failures = append(failures, fmt.Errorf("%s: missed its target", name))
			}
		}
	}
	return errors.Join(failures...)
}

func (b benchmark) run(ctx context.Context) ([]row, error) {
	l, err := newLab(ctx)
	if err != nil {
		return nil, err
	}
	defer l.close()
	return b.measure(l)
}
