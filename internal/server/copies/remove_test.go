package copies

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func removed(t *testing.T, dir string) {
	t.Helper()
	must(t, Remove(dir))
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%s is still there: %v", dir, err)
	}
}

func TestRemove(t *testing.T) {
	unprivileged(t)
	outside := folderOf(t, files{"keep": "theirs"})
	dir := folderOf(t, files{"a/b/c/file": "", "a/out": "-> " + outside, "a/b/keep": "-> " + outside + "/keep", "pipe": "special"})
	must(t, os.Chmod(outside, 0o750), os.Chmod(dir+"/a/b/c", 0o555), os.Chmod(dir+"/a/b", 0), os.Chmod(dir+"/a", 0o100), os.Chmod(dir, 0))
	removed(t, dir)
	removed(t, dir) // again
	must(t, os.Symlink(outside, dir))
	removed(t, dir+"/")

	info, err := os.Stat(outside)
	must(t, err)
	equal(t, info.Mode().Perm(), fs.FileMode(0o750))
	t.Chdir(outside)
	if Remove("") == nil || Remove(".") == nil {
		t.Error("Remove took a path that names no folder")
	}
	equal(t, contents(t, outside), files{"keep": "theirs"})
}

// dig nests folders deeper than any path can name.
func dig(t *testing.T, dir string, depth int) {
	d, err := openFolder(dir)
	for must(t, err); depth > 0; depth-- {
		must(t, unix.Mkdirat(d.fd, "deep", 0o700))
		next, err := d.folder("deep")
		must(t, err, d.Close())
		d = next
	}
	must(t, d.Close())
}

func TestRemoveNeedsFewDescriptors(t *testing.T) {
	dir := folderOf(t, nil)
	dig(t, dir, 1500)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 100, Max: limit.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	removed(t, dir)
}
