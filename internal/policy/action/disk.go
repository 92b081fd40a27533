package action

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// onDisk acts on an absolute path. In a private copy it does so only inside the
// root, since the copy's hooks and its approvers read what is found.
func onDisk[T any](
	t *tracer, name string, followLast bool, direct func(string) (T, error), rooted func(*os.Root, string) (T, error),
) (T, error) {
	if !t.private {
		return direct(name)
	}
	return inRoot(t, t.resolve(name, followLast), rooted)
}

func inRoot[T any](t *tracer, name string, rooted func(*os.Root, string) (T, error)) (none T, _ error) {
	inside, ok := strings.CutPrefix(name+"/", t.root+"/")
	if !ok {
		return none, fs.ErrNotExist
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return rooted(root, strings.TrimSuffix("./"+inside, "/"))
}

// readlink is for a clean path whose folder is resolved.
func (t *tracer) readlink(name string) (string, error) {
	if !t.private {
		return os.Readlink(name)
	}
	return inRoot(t, name, (*os.Root).Readlink)
}

func (t *tracer) lstat(name string) (fs.FileInfo, error) {
	return onDisk(t, name, false, os.Lstat, (*os.Root).Lstat)
}

func (t *tracer) stat(name string) (fs.FileInfo, error) {
	return onDisk(t, name, true, os.Stat, (*os.Root).Stat)
}

func (t *tracer) readNames(dir string, limit int) []string {
	// Without O_DIRECTORY, opening a named pipe would wait for a writer.
	const flags = os.O_RDONLY | syscall.O_DIRECTORY
	f, err := onDisk(t, dir, true,
		func(name string) (*os.File, error) { return os.OpenFile(name, flags, 0) },
		func(root *os.Root, name string) (*os.File, error) { return root.OpenFile(name, flags, 0) })
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.Readdirnames(limit + 1) // so that its caller sees the limit passed
	slices.Sort(entries)
	return entries
}
