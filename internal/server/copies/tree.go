package copies

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

var errBadName = errors.New("not a name inside the folder")

// step is an entry to be made, or the next part of a file.
type step struct {
	form form
	path string
	mode fs.FileMode
	data []byte
	more bool // of this file follows
}

// tree writes one of a copy's folders. It makes each entry anew in a folder that it
// has itself just made, so no name in a repository can lead it through a link.
type tree struct {
	levels []level  // from the top to the folder being filled
	file   *os.File // being filled
}

type level struct {
	*folder
	prefix string      // its path, and a slash
	mode   fs.FileMode // set on leaving, as it may forbid writing
}

func writeTree(dir string, steps <-chan step) (err error) {
	top, err := openFolder(dir)
	if err != nil {
		return err
	}
	t := tree{levels: []level{{top, "", 0o700}}}
	defer func() {
		_ = t.file.Close() // open only if the copy was cut short
		for len(t.levels) > 0 {
			err = cmp.Or(err, t.leave())
		}
	}()
	for st := range steps {
		if err := t.write(st); err != nil {
			return fmt.Errorf("%q: %w", st.path, err)
		}
	}
	return nil
}

func (t *tree) leave() error {
	last := t.levels[len(t.levels)-1]
	t.levels = t.levels[:len(t.levels)-1]
	return cmp.Or(last.Chmod(last.mode), last.Close())
}

func (t *tree) write(st step) error {
	if t.file == nil {
		if err := t.create(st); err != nil || st.form != isFile {
			return err
		}
	}
	if _, err := t.file.Write(st.data); err != nil || st.more {
		return err
	}
	f := t.file
	t.file = nil
	return cmp.Or(f.Chmod(st.mode), f.Close())
}

func (t *tree) create(st step) error {
	prefix, name := path.Split(st.path)
	for len(t.levels) > 1 && t.levels[len(t.levels)-1].prefix != prefix {
		if err := t.leave(); err != nil {
			return err
		}
	}
	in := t.levels[len(t.levels)-1]
	if in.prefix != prefix || name == "" || name == "." || name == ".." {
		return errBadName
	}
	switch st.form {
	case isLink:
		return unix.Symlinkat(string(st.data), in.fd, name)
	case isFolder:
		if err := unix.Mkdirat(in.fd, name, 0o700); err != nil {
			return err
		}
		made, err := in.folder.folder(name)
		if err == nil {
			t.levels = append(t.levels, level{made, st.path + "/", st.mode})
		}
		return err
	}
	fd, err := in.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err == nil {
		t.file = os.NewFile(uintptr(fd), name)
	}
	return err
}
