package faults

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/sabotage"
)

const nthSource = `
-- repo/a.txt --
one
-- repo/.basis/hooks.json --
{"schema": 1, "hooks": []}
-- repo/src/deep/run --
#!/bin/sh
-- repo/private/basisd.db --
never to be copied
`

// nthTree returns the modes and contents of what is under dir, by path.
func nthTree(t *testing.T, dir string) map[string]string {
	tree := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if target, _ := os.Readlink(path); err == nil && path != dir {
			tree[path[len(dir):]] = info.Mode().String() + target + testkit.Read(path)
		}
		return err
	}))
	return tree
}

func TestACopyIsWholeOrAbsent(t *testing.T) {
	inNthWorld(t, nthSource, func(w *nthWorld) {
		must(t, os.Symlink("a.txt", "link"))
		work, snapshot := w.top+"/work/1", w.top+"/snapshots/1"
		copyOf := func(source string) func(*testing.T) (string, error) {
			return func(t *testing.T) (string, error) {
				spec, err := copies.Parse(source, "")
				must(t, err)
				_, err = copies.Make(t.Context(), spec, work, snapshot, copies.Options{Never: []string{w.repo + "/private"}})
				return "", err
			}
		}
		faults := []sabotage.Fault{sabotage.Fail, sabotage.Full}
		w.sweep(t, nthCase{name: "make", faults: faults, quick: 34, act: copyOf(w.repo), check: func(t *testing.T, _ string, err error) {
			if err != nil { // Make refuses a folder that is already there
				_, err = copyOf(w.repo)(t)
				must(t, err)
			}
			want := nthTree(t, w.repo)
			maps.DeleteFunc(want, func(path, _ string) bool { return strings.HasPrefix(path, "/private") })
			for _, dir := range []string{work, snapshot} {
				if got := nthTree(t, dir); !maps.Equal(got, want) {
					t.Errorf("the copy is\n%q, want\n%q", got, want)
				}
			}
		}})
		must(t, os.Mkdir("private/inner", 0o700))
		w.sweep(t, nthCase{name: "refuse", faults: nthFail, quick: 100, act: copyOf(w.repo + "/private/inner"),
			check: func(t *testing.T, _ string, err error) {
				if err == nil {
					t.Error("a folder of basisd's own was copied")
				}
			}})

		_, err := copyOf(w.repo)(t)
		must(t, errors.Join(err, os.Remove(work+"/src/deep/run")))
		testkit.Write(t, work, "-- a.txt --\ntwo\n-- src/new.txt --\nnew\n")
		diff := func(t *testing.T) (string, error) {
			var patch strings.Builder
			err := copies.Diff(t.Context(), &patch, snapshot, work)
			return patch.String(), err
		}
		whole, err := diff(t)
		must(t, err)
		testkit.Contains(t, whole, "+two", "+new", "deleted file")
		w.sweep(t, nthCase{name: "diff", faults: nthFail, quick: 40, act: diff, check: func(t *testing.T, patch string, err error) {
			if err == nil && patch != whole || err != nil && patch != "" {
				t.Errorf("the patch is neither whole nor empty:\n%s", patch)
			}
		}})

		w.sweep(t, nthCase{
			name: "remove", faults: nthFail, quick: 30, absorbs: true,
			act: func(*testing.T) (string, error) { return "", copies.Remove(work) },
			check: func(t *testing.T, _ string, err error) {
				if err != nil {
					must(t, copies.Remove(work))
				}
				if left := nthTree(t, filepath.Dir(work)); len(left) > 0 {
					t.Errorf("left: %q", left)
				}
			},
		})
	})
}
