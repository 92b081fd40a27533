package copies

import (
	"context"
	"math"
	"os"
	"path"
	"slices"

	"github.com/basisd/basisd/internal/tools/walk"
)

// ignores asks a tree's .gitignore files.
type ignores struct {
	root      *os.Root
	unignored map[string][]string // by folder, once it has been listed
}

func ignoresOf(root *os.Root) ignores { return ignores{root, map[string][]string{}} }

// ignored is false if the files cannot be asked, so that the entry is kept.
func (g ignores) ignored(ctx context.Context, entry string, f form) bool {
	dir := path.Dir(entry)
	kept, known := g.unignored[dir]
	if !known {
		var err error
		if kept, _, err = walk.List(ctx, g.root, dir, 1, math.MaxInt); err != nil {
			return false
		}
		g.unignored[dir] = kept
	}
	_, found := slices.BinarySearch(kept, listed(entry, f))
	return !found
}

// listed is an entry as a listing shows it.
func listed(entry string, f form) string {
	if f == isFolder {
		return entry + "/"
	}
	return entry
}
