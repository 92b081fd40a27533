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

// Those of memory come first: Linux counts ours in a child's peak, and the others make it grow.
var benchmarks = []benchmark{
	readHugeFile, manyRuns, largeOutput, bridgedCall, declaredCall, pluginCall, guardedPlugin, residentHook, hundredRules, allPacks,
	remembering, agentHook, manyWorkspaces, fivePackages, growth, masking, searchTree, storeStep, prepareRun, sandboxedExecute, copyFolder,
	clusterRuns, shipping, callsOnSQLite, callsOnPostgres,
}

// benchmark is one speed target, or a few of a kind.
type benchmark struct {
	name    string
	measure func(*lab) ([]row, error)
	roles   map[string]func() error // programs that measure needs, which this one stands in for
}

func main() {
	if err := run(os.Args[1:]); err != nil {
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
