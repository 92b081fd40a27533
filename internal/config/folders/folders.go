// Package folders knows where a workspace is, and where basisd keeps things outside it.
package folders

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// System holds the hooks that apply to every user. Tests move it; no flag or variable does.
var System = "/etc/basis"

// Config returns the folder of the user's global files.
func Config() (string, error) {
	return find("BASIS_CONFIG_DIR", "XDG_CONFIG_HOME", ".config", "basis")
}

// Data returns the folder of the audit log and the trust records.
func Data() (string, error) {
	return find("BASIS_DATA_DIR", "XDG_DATA_HOME", ".local/share", "basisd")
}

func find(variable, xdg, underHome, name string) (string, error) {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := os.Getenv(xdg); filepath.IsAbs(dir) {
		return filepath.Join(dir, name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: set it, or %s", err, variable)
	}
	return filepath.Abs(filepath.Join(home, underHome, name))
}

// Unanswered reports whether a look at a path failed in a way that says nothing of the path, as on a failing disk.
// Whoever takes that for a missing file may drop a guard.
func Unanswered(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && !slices.Contains([]syscall.Errno{
		syscall.ENOENT, syscall.ENOTDIR, syscall.EACCES, syscall.EPERM, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EINVAL,
	}, errno)
}

// Canonical returns the one true name of a workspace's directory.
func Canonical(path string) (string, error) {
	if path == "" {
		return "", errors.New("workspace: the path is empty")
	}
	// Not filepath.Abs, whose tidying would take "link/.." for the link's own parent.
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", fmt.Errorf("workspace %s: %w", path, err)
		}
		path = dir + string(filepath.Separator) + path
	}
	root, err := filepath.EvalSymlinks(path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return "", fmt.Errorf("workspace %s: %w", path, err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", fmt.Errorf("workspace %s is not a directory", root)
	}
	return root, nil
}

// Holds reports whether a clean path is dir or lies under it.
func Holds(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// WritePrivate is Replace for one of basisd's own files.
func WritePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Replace(path, data, 0o600)
}

// Replace writes a file in one step, so that no reader finds half of it.
func Replace(path string, data []byte, mode fs.FileMode) error {
	f, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
