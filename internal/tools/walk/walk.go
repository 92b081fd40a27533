// Package walk visits the files of a workspace, leaving out what git ignores.
//
// Paths are clean, slash-separated and relative to the root, which is ".". Path
// order compares bytes, with a slash after a folder's name. Each name is opened
// from its folder's descriptor and no symlink is followed, so a walk stays
// inside the root whatever is swapped beneath it.
package walk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

var (
	// installed folders hold nothing that the workspace's authors wrote.
	installed = []string{".git", "node_modules", "__pycache__", ".venv"}
	// built folders crowd a listing, but hold source too often to go unsearched.
	built = []string{"dist", "build"}
)

// entry is a name in an open folder.
type entry struct {
	parent *folder
	name   string
	path   string      // a folder's ends in a slash
	kind   fs.FileMode // the type bits
}

// locate finds where a walk starts, gathering ignore rules on the way down.
// The caller releases the entry's parent.
func locate(root *os.Root, start string) (entry, error) {
	if !filepath.IsLocal(start) || filepath.Clean(start) != start {
		return entry{}, &fs.PathError{Op: "open", Path: start, Err: fs.ErrInvalid}
	}
	top, err := root.Open(".")
	if err != nil {
		return entry{}, err
	}
	at := entry{parent: newFolder(top, "", ignorer{}), name: ".", kind: fs.ModeDir}
	if start == "." {
		return at, nil
	}
	for name := range strings.SplitSeq(start, "/") {
		dir, err := at.enter()
		at.parent.release()
		if err != nil {
			return entry{}, err
		}
		dir.loadRules(dir.has(".git"))
		kind, err := dir.kindOf(name)
		if err != nil {
			dir.release()
			return entry{}, &fs.PathError{Op: "open", Path: start, Err: err}
		}
		// All that is below an ignored folder is ignored, so whoever names one means all of it.
		if slices.Contains(installed, name) || dir.rules.ignores(name, kind.IsDir()) {
			dir.rules = ignorer{off: true}
		}
		at = dir.entry(name, kind)
	}
	return at, nil
}

// enter opens the entry as a folder, which the caller releases.
func (e entry) enter() (*folder, error) {
	fd, err := openAt(e.parent.fd, e.name, unix.O_DIRECTORY)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: filepath.Clean(e.path), Err: err}
	}
	return newFolder(os.NewFile(uintptr(fd), e.path), e.path, e.parent.rules.below(e.name)), nil
}

// read opens the entry as a folder, and returns what git does not ignore there, in path order.
// The caller releases the folder.
func (e entry) read() (*folder, []entry, error) {
	dir, err := e.enter()
	if err != nil {
		return nil, nil, err
	}
	all, err := dir.file.ReadDir(-1)
	if err != nil {
		dir.release()
		return nil, nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(all, func(d fs.DirEntry) bool { return d.Name() == name })
	}
	if isRepository := has(".git"); isRepository || has(".gitignore") {
		dir.loadRules(isRepository)
	}
	kept := make([]entry, 0, len(all))
	for _, d := range all {
		name := d.Name()
		if name != ".git" && !dir.rules.ignores(name, d.IsDir()) {
			kept = append(kept, dir.entry(name, d.Type()))
		}
	}
	slices.SortFunc(kept, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return dir, kept, nil
}
