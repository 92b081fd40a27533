package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/search"
)

const (
	searchTarget = 1.5
	searchRounds = 21
)

var searches = []struct {
	name  string
	query search.Query
}{
	{"literal", search.Query{Pattern: `ErrDeadlineExceeded`}},
	{"any case", search.Query{Pattern: `deadline exceeded`, IgnoreCase: true}},
	{"either", search.Query{Pattern: `ErrNotExist|SetDeadline|WaitGroup`}},
	{"class", search.Query{Pattern: `[A-Z]\w+Timeout\b`}},
}

// withSearch adds the benchmark "search" to those that others runs. It has its
// own table, since one search takes as long as a thousand of their calls.
func withSearch(names []string, others func(names []string) error) error {
	rest := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "search" })
	switch {
	case len(names) > 0 && len(rest) == len(names):
		return others(names)
	case len(names) > 0 && len(rest) == 0:
		return reportSearch()
	}
	return errors.Join(others(rest), reportSearch())
}

// reportSearch times search.Run over the Go source tree, against ripgrep.
func reportSearch() error {
	if _, err := exec.LookPath("rg"); err != nil {
		return errors.New("search: its floor is ripgrep, and rg is not on the PATH: install the ripgrep package")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env GOROOT: %w", err)
	}
	tree, err := os.OpenRoot(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	if err != nil {
		return err
	}
	defer tree.Close()

	fmt.Printf("%-10s %19s\n", "", "p50, ms")
	fmt.Printf("%-10s %9s %9s %7s %7s %9s\n", "search", "basisd", "ripgrep", "ratio", "target", "hits")
	var missed []string
	for _, s := range searches {
		basisd, floor, hits, err := measureSearch(l, tree, s.query)
		if err != nil {
			return fmt.Errorf("search, %s: %w", s.name, err)
		}
		ratio := basisd.p50() / floor.p50()
		fmt.Printf("%-10s %9.1f %9.1f %6.2fx %6.2fx %9d\n", s.name, basisd.p50()/1e3, floor.p50()/1e3, ratio, searchTarget, hits)
		if ratio > searchTarget {
			missed = append(missed, s.name)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("search missed the target: %s", strings.Join(missed, ", "))
	}
	return nil
}

func measureSearch(l *lab, tree *os.Root, q search.Query) (basisd, floor *side, hits int, err error) {
	q.Start, q.MaxHits = ".", math.MaxInt
	var ours []search.Hit
	var theirs []byte
	basisd = &side{name: "basisd", load: func(int, int) (err error) {
		ours, _, err = search.Run(l.ctx, tree, q)
		return err
	}}
	floor = &side{name: "ripgrep", load: func(int, int) (err error) {
		theirs, err = ripgrep(l, tree.Name(), q).Output()
		return err
	}}
	once := func(s *side) error {
		start := time.Now()
		err := s.load(1, 1)
		s.singles = append(s.singles, time.Since(start))
		return err
	}
	if err := interleave(searchRounds, once, basisd, floor); err != nil {
		return nil, nil, 0, err
	}
	return basisd, floor, len(ours), sameHits(ours, string(theirs))
}

// ripgrep searches the same files as search.Run. It is not asked to sort, which would cost it its threads.
func ripgrep(l *lab, dir string, q search.Query) *exec.Cmd {
	args := []string{
		"--no-config", "--line-number", "--no-heading", "--null", "--hidden",
		"--no-require-git", "--no-ignore-dot", "--no-ignore-parent", "--no-ignore-global",
		"--glob=!.git", "--glob=!node_modules/", "--glob=!__pycache__/", "--glob=!.venv/",
		"--no-unicode", // \w and \b are ASCII in Go
	}
	if q.IgnoreCase {
		args = append(args, "--ignore-case")
	}
	cmd := l.command("rg", append(args, "--regexp", q.Pattern, ".")...)
	cmd.Dir = dir
	return cmd
}

// sameHits compares paths and line numbers. Texts may differ, since ours are cut.
func sameHits(ours []search.Hit, output string) error {
	theirs := map[string]bool{}
	for line := range strings.Lines(output) {
		path, rest, _ := strings.Cut(strings.TrimPrefix(line, "./"), "\x00")
		number, _, _ := strings.Cut(rest, ":")
		theirs[path+":"+number] = true
	}
	for _, hit := range ours {
		if place := fmt.Sprintf("%s:%d", hit.Path, hit.Line); !theirs[place] {
			return fmt.Errorf("ripgrep has no hit at %s", place)
		}
	}
	if len(ours) != len(theirs) {
		return fmt.Errorf("%d hits, and ripgrep has %d", len(ours), len(theirs))
	}
	return nil
}
