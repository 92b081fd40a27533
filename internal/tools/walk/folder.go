package walk

import (
	"io/fs"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// maxRuleBytes is how much of an ignore file is read.
const maxRuleBytes = 1 << 20

// folder is an open directory. It is closed when its last user releases it.
type folder struct {
	file  *os.File
	fd    int
	path  string // empty for the root, else ending in a slash
	rules ignorer
	users atomic.Int64
}

func newFolder(file *os.File, path string, rules ignorer) *folder {
	d := &folder{file: file, fd: int(file.Fd()), path: path, rules: rules}
	d.users.Store(1)
	return d
}

func (d *folder) release() {
	if d.users.Add(-1) == 0 {
		_ = d.file.Close()
	}
}

func (d *folder) entry(name string, kind fs.FileMode) entry {
	if kind.IsDir() {
		return entry{d, name, d.path + name + "/", kind}
	}
	return entry{d, name, d.path + name, kind}
}

func (d *folder) has(name string) bool {
	_, err := d.kindOf(name)
	return err == nil
}

// kindOf tells folders and regular files from everything else.
func (d *folder) kindOf(name string) (fs.FileMode, error) {
	var stat unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return fs.ModeDir, err
	case unix.S_IFREG:
		return 0, err
	}
	return fs.ModeIrregular, err
}

// loadRules adds the folder's own ignore files. As in git, a repository
// inside another takes no rules from it.
func (d *folder) loadRules(isRepository bool) {
	if d.rules.off {
		return
	}
	if isRepository {
		d.rules = ignorer{}.with(readRules(d.fd, ".git", "info", "exclude"))
	}
	d.rules = d.rules.with(readRules(d.fd, ".gitignore"))
}

// readRules reads the ignore file that names lead to. One that cannot be read has no rules.
func readRules(dir int, names ...string) []rule {
	if len(names) > 1 {
		inner, err := openAt(dir, names[0], unix.O_DIRECTORY)
		if err != nil {
			return nil
		}
		defer func() { _ = unix.Close(inner) }()
		return readRules(inner, names[1:]...)
	}
	file, err := openFile(dir, names[0])
	if err != nil {
		return nil
	}
	defer file.Close()
	text := make([]byte, min(file.size, maxRuleBytes))
	n, _ := file.ReadAt(text, 0)
	return parseRules(string(text[:n]))
}
