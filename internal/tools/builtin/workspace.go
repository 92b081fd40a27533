package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/basisd/basisd/internal/process/launch"
)

// workspace is the folder that one call works in.
type workspace struct {
	dir  string // canonical
	root *os.Root
	ours []string // folders that are never written
	copy *launch.Copy

	prefix string // makes a name in an annex a path that a caller can use
}

func openWorkspace(dir string) (workspace, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return workspace{}, fmt.Errorf("cannot open the workspace: %w", err)
	}
	return workspace{dir: dir, root: root}, nil
}

// openRegular opens a file for reading. It opens nothing else: a pipe could
// block, and a device may act on being opened.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	if _, err := regular(root.Stat(name)); err != nil {
		return nil, nil, err
	}
	// The flags and the second look are for a file that was swapped since the first.
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := regular(f.Stat())
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

var errFolder = errors.New("it is a folder: name a file in it, which list_files can show")

// regular passes on the result of a Stat, unless it found something other than a regular file.
func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a pipe, a socket or a device, and the file tools take only regular files")
	}
	return info, nil
}

// cannot words a failure by the path that the caller gave, not by what that resolved to.
func cannot(verb, path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("it does not exist: paths start at the workspace root, and list_files shows what is there")
	case errors.Is(err, syscall.ENOTDIR):
		err = errors.New("the path goes through a file as if it were a folder")
	}
	return fmt.Errorf("cannot %s %.300q: %w", verb, path, err)
}
