package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// row is one figure, and the floor that it is held against.
type row struct {
	name          string
	figure, floor float64
	unit          string
	target        float64 // the most that figure may be, as a multiple of floor; zero for no target
}

// report prints one table. It goes on past a benchmark that fails or misses, and returns them all.
func report(ctx context.Context, chosen []benchmark) error {
	fmt.Printf("%-26s %9s %9s %-7s %8s %7s\n", "benchmark", "figure", "floor", "unit", "ratio", "target")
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
			name, ratio, target := strings.TrimSuffix(b.name+", "+r.name, ", "), r.figure/r.floor, "-"
			if r.target > 0 {
				target = fmt.Sprintf("%.2f", r.target)
			}
			fmt.Printf("%-26s %9.1f %9.1f %-7s %8.4f %7s\n", name, r.figure, r.floor, r.unit, ratio, target)
			if r.target > 0 && ratio > r.target {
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
