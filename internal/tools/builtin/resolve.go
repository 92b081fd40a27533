package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/basisd/basisd/internal/config/folders"
)

const (
	maxLinks = 40   // as on Linux
	maxPath  = 4096 // likewise
)

var errOutside = errors.New("it leads outside the workspace, by itself or through a symbolic link: " +
	"give a path inside, relative to the root")

// place is where a path leads. Its names are clean, and relative to the root.
type place struct {
	name  string   // has no link in it, and need not exist
	links []string // the workspace's links that were followed on the way
}

// resolve follows a path as the kernel would. An os.Root cannot do that alone:
// it refuses every absolute link, and does not say where a link led. What is
// found here is still opened through the root, so a link swapped in later cannot lead outside.
func (w workspace) resolve(path string) (place, error) {
	switch {
	case strings.ContainsRune(path, 0):
		return place{}, errors.New("a path cannot hold the NUL character")
	case len(path) > maxPath:
		return place{}, fmt.Errorf("the path is too long: the limit is %d bytes", maxPath)
	}
	end, links, err := w.follow(path)
	name, inside := w.relative(end)
	if !inside {
		return place{}, errOutside // whatever err is: it would tell what exists out there
	}
	p := place{name: name}
	for _, link := range links {
		if name, inside := w.relative(link); inside {
			p.links = append(p.links, name)
		}
	}
	return p, err
}

// existing is resolve for a path that must name something.
func (w workspace) existing(path string) (string, error) {
	p, err := w.resolve(path)
	if err == nil {
		_, err = w.root.Stat(p.name)
	}
	return p.name, err
}

func (w workspace) relative(path string) (name string, inside bool) {
	name, err := filepath.Rel(w.dir, path)
	return name, err == nil && filepath.IsLocal(name)
}

// lstat, in a private copy, looks at nothing outside but the folders above it:
// a path that went out and came back would tell what exists on its way.
func (w workspace) lstat(path string) (fs.FileInfo, error) {
	switch name, inside := w.relative(path); {
	case w.copy == nil, !inside && folders.Holds(path, w.dir):
		return os.Lstat(path)
	case inside:
		return w.root.Lstat(name)
	}
	return nil, errOutside
}

func (w workspace) readlink(path string) (string, error) {
	if name, inside := w.relative(path); inside && w.copy != nil {
		return w.root.Readlink(name)
	}
	return os.Readlink(path)
}

// follow walks a path from the root, one name at a time, so that ".." leaves
// what a link led to. It returns how far it came, even with an error.
func (w workspace) follow(path string) (end string, links []string, err error) {
	at, steps := w.dir, []string(nil)
	turn := func(from, path string) {
		if at = from; filepath.IsAbs(path) {
			at = "/"
		}
		steps = append(strings.Split(path, "/"), steps...)
	}
	for turn(at, path); len(steps) > 0; {
		at, steps = filepath.Join(at, steps[0]), steps[1:]
		info, err := w.lstat(at)
		switch {
		case errors.Is(err, fs.ErrNotExist) && !slices.Contains(steps, ".."):
			return filepath.Join(at, filepath.Join(steps...)), links, nil // a write may create the rest
		case err != nil:
			return at, links, err
		case info.Mode()&fs.ModeSymlink != 0:
			if links = append(links, at); len(links) > maxLinks {
				return at, links, fmt.Errorf("too many levels of links: it passes the limit of %d links", maxLinks)
			}
			target, err := w.readlink(at)
			if err != nil {
				return at, links, err
			}
			turn(filepath.Dir(at), target)
		case !info.IsDir() && len(steps) > 0:
			return at, links, syscall.ENOTDIR
		}
	}
	return at, links, nil
}
