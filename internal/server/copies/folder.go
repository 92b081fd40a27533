package copies

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxPath bounds a path inside a copy, and with it the depth and the open folders.
const maxPath = 1024

// errChanged is an entry that is no longer of the type that was listed.
var errChanged = errors.New("it changed while it was being read")

// folder is an open directory, read one name at a time. An os.Root would not do:
// it follows a link that stays inside it, and its OpenRoot waits on a FIFO.
type folder struct {
	*os.File
	fd int
}

// openFolder follows links on the way to a folder, but not in its last name.
func openFolder(path string) (*folder, error) { return (&folder{fd: unix.AT_FDCWD}).folder(path) }

func (d *folder) open(name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(d.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
		if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENXIO) {
			return -1, errChanged
		}
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (d *folder) folder(name string) (*folder, error) {
	fd, err := d.open(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &folder{os.NewFile(uintptr(fd), name), fd}, nil
}

// file opens a regular file, and does not wait if a FIFO has taken its place.
func (d *folder) file(name string) (*os.File, fs.FileInfo, error) {
	fd, err := d.open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, nil, err
	}
	f := os.NewFile(uintptr(fd), name)
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errChanged
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func (d *folder) link(name string) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(d.fd, name, target)
	if errors.Is(err, unix.EINVAL) {
		err = errChanged
	}
	return string(target[:max(n, 0)]), err
}

// form is what an entry is.
type form int

const (
	absent form = iota
	isFile
	isLink
	isFolder
	special // a FIFO, a socket or a device
)

func (d *folder) form(name string) (form, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return absent, err
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return isFile, nil
	case unix.S_IFLNK:
		return isLink, nil
	case unix.S_IFDIR:
		return isFolder, nil
	}
	return special, nil
}

// names lists a folder in order. It stops reading once it has more than limit.
func (d *folder) names(limit int) ([]string, error) {
	var all []string
	for len(all) <= limit {
		some, err := d.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	slices.Sort(all)
	return all, nil
}

// gitsOwn reports whether git refuses to write an entry: .git as any file system may spell it,
// and a link called .gitmodules. One of them would have a whole patch refused.
func gitsOwn(name string, f form) bool {
	for part := range strings.SplitSeq(strings.ToLower(name), `\`) {
		part, _, _ = strings.Cut(part, ":")
		if part = strings.TrimRight(part, ". "); part == ".git" || part == "git~1" || part == ".gitmodules" && f == isLink {
			return true
		}
	}
	return false
}

// unreadable makes a refusal of an error that the files' owner can mend.
func unreadable(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return refuse("cannot read %s: permission denied; make it readable, or remove it", path)
	case errors.Is(err, errChanged):
		return refuse("cannot read %s: %v; try again", path, errChanged)
	}
	return &fs.PathError{Op: "read", Path: path, Err: err}
}
