package walk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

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

func project(t *testing.T) *os.Root {
	files := map[string]string{".gitignore": "*.log\n/out/\n/dist/\n/cache/**\n!/cache/keep\n", ".venv/.gitignore": "*\n"}
	for path := range strings.FieldsSeq(`.git/HEAD .venv/lib.py a.go a/b/c/d.go a/x.go a/x.log a0 build/gen.go build/gen.log
		cache/keep cache/lost dist/d.js node_modules/m/i.js node_modules/m/node_modules/n.js out/o.log z/dist z/.git`) {
		files[path] = ""
	}
	root := tree(t, files)
	must(t, root.Symlink("a", "link"), syscall.Mkfifo(filepath.Join(root.Name(), "z/pipe"), 0o644))
	return root
}

// visited returns the paths that Files gives to three visitors, in order.
func visited(t *testing.T, root *os.Root, start string) (paths []string) {
	t.Helper()
	var mu sync.Mutex
	visit := func(path string, _ func() (*File, error)) bool {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, path)
		return true
	}
	must(t, Files(t.Context(), root, start, visit, visit, visit))
	slices.Sort(paths)
	return paths
}

func TestList(t *testing.T) {
	root := project(t)
	for _, c := range []struct {
		start        string
		depth, limit int
		want         string
		cut          bool
	}{
		{".", 1, 10, ".gitignore .venv/ a.go a/ a0 build/ cache/ link node_modules/ z/", false},
		{".", 9, 99,
			".gitignore .venv/ a.go a/ a/b/ a/b/c/ a/b/c/d.go a/x.go a0 build/ cache/ cache/keep link node_modules/ z/ z/dist z/pipe",
			false},
		{".", 9, 12, ".gitignore .venv/ a.go a/ a/b/ a/x.go a0 build/ cache/ link node_modules/ z/", true},
		{".", 9, 10, ".gitignore .venv/ a.go a/ a0 build/ cache/ link node_modules/ z/", true},
		{".", 9, 3, ".gitignore .venv/ a.go", true},
		{".", 9, 0, "", true},
		{"a", 2, 99, "a/b/ a/b/c/ a/x.go", false},
		{"a/x.log", 1, 99, "a/x.log", false},
		{"build", 1, 99, "build/gen.go", false},
		{"out", 1, 99, "out/o.log", false},
		{".venv", 1, 99, ".venv/.gitignore .venv/lib.py", false},
		{"node_modules/m", 9, 99, "node_modules/m/i.js node_modules/m/node_modules/", false},
	} {
		paths, cut, err := List(t.Context(), root, c.start, c.depth, c.limit)
		if got := strings.Join(paths, " "); got != c.want || cut != c.cut || err != nil {
			t.Errorf("%+v: got %q, %v, %v", c, got, cut, err)
		}
	}
}

func TestFiles(t *testing.T) {
	root := project(t)
	for start, want := range map[string]string{
		".":       ".gitignore a.go a/b/c/d.go a/x.go a0 build/gen.go cache/keep z/dist",
		"a":       "a/b/c/d.go a/x.go",
		"a/x.log": "a/x.log",
		"out":     "out/o.log",
		"link":    "",
		"z/pipe":  "",
	} {
		if got := strings.Join(visited(t, root, start), " "); got != want {
			t.Errorf("from %s: got %q, want %q", start, got, want)
		}
	}
}

func TestBadStarts(t *testing.T) {
	root := project(t)
	for start, want := range map[string]error{
		"a/none": fs.ErrNotExist, "..": fs.ErrInvalid, "a/../a": fs.ErrInvalid, "/": fs.ErrInvalid,
		"link/x.go": syscall.ENOTDIR, "z/pipe/x": syscall.ENOTDIR,
	} {
		if _, _, err := List(t.Context(), root, start, 1, 9); !errors.Is(err, want) && !errors.Is(err, syscall.ELOOP) {
			t.Errorf("%s: got %v, want %v", start, err, want)
		}
	}
}

func TestEveryWayOfEndingClosesItsFolders(t *testing.T) {
	root := project(t)
	descriptors := func() int {
		open, err := os.ReadDir("/dev/fd")
		must(t, err)
		return len(open)
	}
	before := descriptors()

	var seen []string
	must(t, Files(t.Context(), root, ".", func(path string, _ func() (*File, error)) bool {
		seen = append(seen, path)
		return path != "a/b/c/d.go"
	}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	filesErr := Files(ctx, root, "a", func(path string, _ func() (*File, error)) bool {
		seen = append(seen, path)
		cancel()
		return true
	})
	_, _, listErr := List(ctx, root, "a/b", 9, 9)

	const want = "[.gitignore a.go a/b/c/d.go a/b/c/d.go] context canceled context canceled"
	if got := fmt.Sprint(seen, filesErr, listErr); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if after := descriptors(); after > before {
		t.Errorf("%d descriptors were left open", after-before)
	}
}

func TestSwapsDuringAWalkLeadNowhere(t *testing.T) {
	outside := tree(t, map[string]string{"f": "outside"}).Name()
	root := tree(t, map[string]string{"a/e": "1", "a/f": "2", "b/f": "3", "c": "4", "d": "5"})
	var texts []string
	must(t, Files(t.Context(), root, ".", func(path string, open func() (*File, error)) bool {
		if path == "a/e" {
			must(t, root.Rename("a", "old"), root.Symlink(outside, "a"),
				root.RemoveAll("b"), root.Symlink(outside, "b"),
				root.Remove("c"), root.Symlink(outside+"/f", "c"),
				root.Remove("d"), syscall.Mkfifo(filepath.Join(root.Name(), "d"), 0o644))
		}
		if file, err := open(); err == nil {
			defer file.Close()
			text, _ := io.ReadAll(io.NewSectionReader(file, 0, 99))
			texts = append(texts, string(text))
		}
		return true
	}))
	if want := []string{"1", "2"}; !slices.Equal(texts, want) {
		t.Errorf("read %q, want %q", texts, want)
	}
}
