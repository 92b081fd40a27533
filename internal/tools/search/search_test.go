package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var must = testkit.Must

// tree makes a root that holds these files.
func tree(t *testing.T, files map[string]string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	for path, text := range files {
		must(t, root.MkdirAll(filepath.Dir(path), 0o755), root.WriteFile(path, []byte(text), 0o644))
	}
	return root
}

func TestFilesAsTheyAre(t *testing.T) {
	root := tree(t, map[string]string{
		".gitignore": "*.log", ".hidden": "one", "x.log": "one", "node_modules/x": "one",
		"binary": "one\n\x00", "bom": "\uFEFFone\n", "crlf": "\r\none\r\n", "empty": "",
		"legacy": "caf\xe9 one\n", "twice": "none\none one\n",
	})
	must(t, root.Symlink("bom", "link"), syscall.Mkfifo(filepath.Join(root.Name(), "pipe"), 0o644))
	hits, truncated, err := Run(t.Context(), root, Query{Pattern: `(^| )one$`, Start: ".", MaxHits: 5})
	want := []Hit{{".hidden", 1, "one"}, {"bom", 1, "one"}, {"crlf", 2, "one"}, {"legacy", 1, "caf\uFFFD one"}, {"twice", 2, "one one"}}
	if diff := cmp.Diff(want, hits); diff != "" || truncated || err != nil {
		t.Error(diff, truncated, err)
	}
}

func TestStartAndGlob(t *testing.T) {
	root := tree(t, map[string]string{"a.go": "x", "a.md": "x", "src/b.go": "x", "src/in/c.go": "x", "src/in/c.ts": "x"})
	for _, c := range []struct{ start, glob, want string }{
		{".", "*.go", "a.go src/b.go src/in/c.go"},
		{".", "./*.go", "a.go"},
		{".", "src/*.go", "src/b.go"},
		{".", "**/*.{md,ts}", "a.md src/in/c.ts"},
		{".", "!*.go", "a.md src/in/c.ts"},
		{".", "*.md,*.ts", "a.md src/in/c.ts"},
		{".", "*.{go,ts}, !src/in/**,", "a.go src/b.go"},
		{".", `[a,].md,b\,*.go`, "a.md"},
		{"src", "src/**/*.go", "src/b.go src/in/c.go"},
		{"src", "in/*.go", "src/in/c.go"},
		{"src/b.go", "", "src/b.go"},
	} {
		hits, _, err := Run(t.Context(), root, Query{Pattern: "x", Start: c.start, Glob: c.glob, MaxHits: 9})
		var paths []string
		for _, hit := range hits {
			paths = append(paths, hit.Path)
		}
		if got := strings.Join(paths, " "); got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestTruncationKeepsTheFirstHits(t *testing.T) {
	files := map[string]string{}
	var all []Hit
	for i := range 10 {
		for _, form := range []string{"%d.go", "%d/a/b", "%d/c", "%d0"} {
			path := fmt.Sprintf(form, i)
			files[path] = "x\n" + strings.Repeat("filler\n", i%3*1000) + "x"
			all = append(all, Hit{path, 1, "x"}, Hit{path, 2 + i%3*1000, "x"})
		}
	}
	root := tree(t, files)
	for limit := range len(all) + 2 {
		hits, truncated, err := Run(t.Context(), root, Query{Pattern: "x", MaxHits: limit})
		if !slices.Equal(hits, all[:min(limit, len(all))]) || truncated != (limit < len(all)) || err != nil {
			t.Fatalf("the first %d: got %v, %v, %v", limit, hits, truncated, err)
		}
	}
}

func TestLongLinesAreCutAroundTheMatch(t *testing.T) {
	euros := func(n int) string { return strings.Repeat("€", n) }
	for _, n := range []int{1000, chunkBytes} {
		text := "hit" + euros(n) + "\n" + euros(n) + "hit" + euros(n) + "\r\n" + euros(n) + "hit\r\n" + euros(n) + "\nhit"
		hits, _, err := Run(t.Context(), tree(t, map[string]string{"f": text}), Query{Pattern: "hit", MaxHits: 9})
		want := []Hit{
			{"f", 1, "hit" + euros(165) + "…"},
			{"f", 2, "…" + euros(83) + "hit" + euros(83) + "…"},
			{"f", 3, "…" + euros(166) + "hit"},
			{"f", 5, "hit"},
		}
		if diff := cmp.Diff(want, hits); diff != "" || err != nil {
			t.Error(n, diff, err)
		}
	}
}

// endless is a file that repeats a text for ever, and counts its reads.
type endless struct {
	text  string
	reads int
}

func (e *endless) ReadAt(p []byte, _ int64) (int, error) {
	e.reads++
	return copy(p, strings.Repeat(e.text, len(p))), nil
}

func TestAScanStopsWithinAChunk(t *testing.T) {
	p, err := compile(Query{Pattern: "x"})
	must(t, err)
	for text, want := range map[string]int{"x\n": 1, "y\n": 3, "y": 3} {
		file := &endless{text: text}
		_, err := newScanner(p, 5, func(string) bool { return file.reads < 3 }).scan("f", file)
		must(t, err)
		if file.reads != want {
			t.Errorf("%q: %d reads, want %d", text, file.reads, want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	hits, _, err := Run(ctx, tree(t, map[string]string{"f": "x"}), Query{Pattern: "x", MaxHits: 1})
	if hits != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", hits, err)
	}
}

func TestCheckSaysWhatToDo(t *testing.T) {
	for q, want := range map[Query]string{
		{Pattern: "f(x"}:          "(missing closing ): `f(x`): put a backslash before",
		{Pattern: "a(?!b)"}:       "no lookahead",
		{Pattern: "(?<=a)b"}:      "or lookbehind",
		{Pattern: `(a)\1`}:        "no backreferences",
		{Pattern: "a{1,2000}"}:    "at most 1000",
		{Pattern: `a\r?\n\s*b`}:   "needs a line break",
		{Pattern: `a[\r\n]+b`}:    "needs a line break",
		{Pattern: "(a\n|\nb){2}"}: "needs a line break",
		{Glob: "*.{go"}:           "the glob `*.{go` is malformed",
	} {
		testkit.Contains(t, fmt.Sprint(Check(q)), want)
	}
	must(t, Check(Query{Pattern: `f\(x[^\n]\n?(\n|$)`, Glob: "**/*.go"}))
}
