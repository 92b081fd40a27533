package walk

import (
	"context"
	"os"
	"slices"
)

// List returns the files and folders below start, down to depth (1 is its
// children), in path order. Folders end in a slash, and a start that is not a
// folder lists as itself. Installed and built folders are named but not entered.
// Beyond limit, the deepest paths are cut first.
func List(ctx context.Context, root *os.Root, start string, depth, limit int) (paths []string, cut bool, err error) {
	top, err := locate(root, start)
	if err != nil {
		return nil, false, err
	}
	defer top.parent.release()
	if !top.kind.IsDir() {
		return []string{top.path}, false, nil
	}
	l := listing{depth: depth, room: limit}
	if err := l.descend(ctx, top, 0); err != nil {
		return nil, false, err
	}
	paths = slices.Concat(l.levels...)
	slices.Sort(paths)
	return paths, l.cut, nil
}

// listing keeps the shallowest paths seen so far.
type listing struct {
	levels      [][]string // by depth, each in path order; the last is never empty
	depth, room int
	cut         bool
}

func (l *listing) descend(ctx context.Context, from entry, level int) error {
	dir, entries, err := from.read()
	if err != nil {
		return err
	}
	defer dir.release()
	for _, e := range entries {
		if !l.wants(level) || ctx.Err() != nil {
			break
		}
		l.add(e.path, level)
		isJunk := slices.Contains(installed, e.name) || slices.Contains(built, e.name)
		if e.kind.IsDir() && !isJunk && l.wants(level+1) {
			_ = l.descend(ctx, e, level+1) // a folder that cannot be read lists as empty
		}
	}
	return ctx.Err()
}

// wants reports whether another path at this level could change the outcome.
func (l *listing) wants(level int) bool {
	return level < l.depth && (!l.cut || level < len(l.levels)-1)
}

func (l *listing) add(path string, level int) {
	for len(l.levels) <= level {
		l.levels = append(l.levels, nil)
	}
	l.levels[level] = append(l.levels[level], path)
	if l.room > 0 {
		l.room--
		return
	}
	l.cut = true
	last := len(l.levels) - 1
	if l.levels[last] = l.levels[last][:len(l.levels[last])-1]; len(l.levels[last]) == 0 {
		l.levels = l.levels[:last]
	}
}
