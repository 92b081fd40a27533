// Command bench measures basisd against its speed targets. Each figure is a
// ratio to a floor that is measured in the same run, so it carries over between machines.
//
// Arguments select benchmarks by name. It measures the basisd in its own
// folder, and exits with 1 if a target is missed. `make bench` builds both and runs it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

var benchmarks = []benchmark{declaredCall, pluginCall}

// benchmark is one speed target.
type benchmark struct {
	name   string
	target float64 // the most that basisd's p50 may be, as a multiple of the floor's
	setup  func(*lab) (basisd, floor load, err error)
	roles  map[string]func() error // programs that setup needs, which this one stands in for
}

func main() {
	if err := withSearch(os.Args[1:], withRead(run)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	for _, b := range benchmarks {
		if len(args) == 1 && b.roles[args[0]] != nil {
			return b.roles[args[0]]()
		}
	}
	chosen, err := choose(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return report(ctx, chosen)
}

func choose(names []string) ([]benchmark, error) {
	if len(names) == 0 {
		return benchmarks, nil
	}
	var known []string
	for _, b := range benchmarks {
		known = append(known, b.name)
	}
	var chosen []benchmark
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no benchmark is called %q: choose from %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, benchmarks[i])
	}
	return chosen, nil
}

func report(ctx context.Context, chosen []benchmark) error {
	fmt.Printf("%-10s %19s %15s %19s\n", "", "p50, µs", "", fmt.Sprintf("calls/s, %d callers", callers))
	fmt.Printf("%-10s %9s %9s %7s %7s %9s %9s\n", "benchmark", "basisd", "floor", "ratio", "target", "basisd", "floor")
	var missed []string
	for _, b := range chosen {
		basisd, floor, err := b.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		ratio := basisd.p50() / floor.p50()
		fmt.Printf("%-10s %9.0f %9.0f %6.2fx %6.2fx %9.0f %9.0f\n",
			b.name, basisd.p50(), floor.p50(), ratio, b.target, basisd.rate(), floor.rate())
		if ratio > b.target {
			missed = append(missed, b.name)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("missed the target: %s", strings.Join(missed, ", "))
	}
	return nil
}
