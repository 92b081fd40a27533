package copies

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Remove deletes a folder, even one that a program has made read-only or very deep.
// It follows no link. A folder that does not exist is no error.
func Remove(dir string) error {
	if name := filepath.Base(dir); name == "." || name == ".." || name == "/" {
		return fmt.Errorf("cannot remove %q: name the folder itself", dir)
	}
	dir = filepath.Clean(dir)
	var err error
	for range 3 { // a program that is ending may still add a file
		if err = os.Remove(dir); errors.Is(err, fs.ErrExist) { // a folder with something in it
			if err = empty(dir); err == nil {
				err = os.Remove(dir)
			}
		}
		if err == nil {
			return nil
		}
		if _, gone := os.Lstat(dir); errors.Is(gone, fs.ErrNotExist) {
			return nil
		}
	}
	return fmt.Errorf("cannot remove %s: %w", dir, err)
}

// empty moves each inner folder up to the top before it empties that one in turn.
// So no path has more than two names, and depth costs neither stack nor descriptors.
func empty(dir string) error {
	top, err := unlock(dir)
	if err != nil {
		return err
	}
	defer top.Close()
	var first error
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		moved, err := hollow(top, queue[0])
		if queue = append(queue, moved...); err == nil && queue[0] != "." {
			err = top.Remove(queue[0])
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// unlock opens a folder that is not a link, and makes it ours to change.
func unlock(dir string) (*os.Root, error) {
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	name := filepath.Base(dir)
	before, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	} else if !before.IsDir() {
		return nil, syscall.ENOTDIR
	}
	_ = parent.Chmod(name, 0o700) // if it matters, what follows fails
	top, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if now, err := top.Stat("."); err != nil || !os.SameFile(before, now) {
		_ = top.Close()
		return nil, errChanged
	}
	return top, nil
}

// hollow deletes what it can of one folder's entries, and returns the new names of the folders that it moved up.
func hollow(top *os.Root, dir string) (moved []string, first error) {
	f, err := top.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, first := f.Readdirnames(-1)
	for _, name := range names {
		path := dir + "/" + name
		err := top.Remove(path)
		if errors.Is(err, fs.ErrExist) {
			_ = top.Chmod(path, 0o700)
			to := rand.Text()
			if err = top.Rename(path, to); err == nil {
				moved = append(moved, to)
			}
		}
		if first == nil && !errors.Is(err, fs.ErrNotExist) {
			first = err
		}
	}
	return moved, first
}
