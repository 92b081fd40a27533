package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/basisd/basisd/internal/config/folders"
)

// View is a part of the disk, by canonical path. The nearest entry at or above a path decides about it.
type View map[string]mount

type mount struct {
	access access
	source string // where it is on our disk or, for a link, what that says
}

type access uint8

const (
	hidden access = iota
	link          // on the way to something that is shown
	readable
	writable
)

func (m mount) shown() bool { return m.access >= readable }

// ErrOutside is the answer for every path that leaves a view, whether or not anything is there.
var ErrOutside = fmt.Errorf("%w in the sandbox", fs.ErrNotExist)

// Only returns the view of one canonical folder.
func Only(dir string) View { return View{dir: {readable, dir}} }

// at returns the entry that decides about a path, and the path's name in it.
func (v View) at(path string) (m mount, name string) {
	for dir := path; ; dir = filepath.Dir(dir) {
		if m, ok := v[dir]; ok || dir == "/" {
			return m, "./" + strings.TrimPrefix(path[len(dir):], "/")
		}
	}
}

// around returns the entry that would decide about a path if it had none of its own.
func (v View) around(path string) mount {
	if path == "/" {
		return mount{}
	}
	m, _ := v.at(filepath.Dir(path))
	return m
}

// leadsTo reports whether something in the view lies at or under dir.
func (v View) leadsTo(dir string) bool {
	for path, m := range v {
		if m.access != hidden && folders.Holds(dir, path) {
			return true
		}
	}
	return false
}

// Stat is os.Stat within the view.
func (v View) Stat(path string) (fs.FileInfo, error) {
	end, err := follow(path, v.readlink)
	if err != nil {
		return nil, err
	}
	return reach(v, end, os.Lstat, (*os.Root).Lstat)
}

// Open opens a file or a folder of the view for reading.
func (v View) Open(path string) (*os.File, error) {
	end, err := follow(path, v.readlink)
	if err != nil {
		return nil, err
	}
	const flags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY // opening a FIFO must not wait
	return reach(v, end,
		func(path string) (*os.File, error) { return os.OpenFile(path, flags, 0) },
		func(root *os.Root, name string) (*os.File, error) { return root.OpenFile(name, flags, 0) })
}

func (v View) readlink(path string) (string, error) {
	switch m, _ := v.at(path); {
	case m.access == link:
		return m.source, nil
	case !m.shown() && v.leadsTo(path):
		return "", nil
	}
	return notALink(reach(v, path, os.Readlink, (*os.Root).Readlink))
}

// reach acts on a path with no link in it. Where a program could swap one in meanwhile, it goes through an os.Root.
func reach[T any](v View, path string, direct func(string) (T, error), rooted func(*os.Root, string) (T, error)) (none T, _ error) {
	m, name := v.at(path)
	if !m.shown() {
		return none, ErrOutside
	} else if m.access == readable {
		return direct(path)
	}
	root, err := os.OpenRoot(m.source)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return rooted(root, filepath.Clean(name))
}
