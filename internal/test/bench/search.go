package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/tools/search"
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

// searchTree is search.Run over the Go source tree, against ripgrep.
var searchTree = benchmark{name: "search", measure: func(l *lab) (rows []row, err error) {
	if _, err := exec.LookPath("rg"); err != nil {
		return nil, errors.New("its floor is ripgrep, and rg is not on the PATH: install the ripgrep package")
	}
	goroot, err := exec.CommandContext(l.ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}
	tree, err := os.OpenRoot(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	for _, s := range searches {
		times, err := measureSearch(l, tree, s.query)
		if err != nil {
			return rows, fmt.Errorf("%s: %w", s.name, err)
		}
		rows = append(rows, row{s.name, times[0], times[1], "ms", 1.5})
	}
	return rows, nil
}}

func measureSearch(l *lab, tree *os.Root, q search.Query) ([]float64, error) {
	q.Start, q.MaxHits = ".", math.MaxInt
	var ours []search.Hit
	var theirs []byte
	basisd := func() (err error) {
		ours, _, err = search.Run(l.ctx, tree, q)
		return err
	}
	floor := func() (err error) {
		theirs, err = ripgrep(l, tree.Name(), q).Output()
		return err
	}
	times, err := turns{rounds: 21, times: 1}.medians(time.Millisecond, basisd, floor)
	if err != nil {
		return nil, err
	}
	return times, sameHits(ours, string(theirs))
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
