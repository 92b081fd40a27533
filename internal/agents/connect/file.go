package connect

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/basisd/basisd/internal/config/folders"
)

// read returns a settings file's text, and whether there is such a file.
func read(path string) (text string, exists bool, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err == nil && !info.Mode().IsRegular() { // a pipe would keep us waiting
		return "", true, errors.New("it is not a regular file")
	}
	data, err := os.ReadFile(path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return string(data), true, err
}

// Apply makes the changes. Every new text is on disk before the first takes a file's place.
func (p *Plan) Apply() error {
	var steps []func() error
	var ready []Change
	for _, c := range p.Changes {
		step, target := c.delete, follow(c.Path)
		if !c.gone || target != c.Path {
			if c.gone && filepath.Ext(c.Path) == ".json" {
				c.after = "{}\n" // a link is the user's, and needs a file to lead to
			}
			draft := target + ".basisd-" + rand.Text()
			defer os.RemoveAll(draft)
			if err := c.write(draft); err != nil && c.extra {
				p.skip(c, err)
				continue
			} else if err != nil {
				return fmt.Errorf("%s: %w; nothing was changed", c.Path, err)
			}
			step = func() error { return os.Rename(draft, target) }
		}
		steps, ready = append(steps, step), append(ready, c)
	}
	p.Changes = ready
	for i, c := range p.Changes {
		if err := steps[i](); err != nil {
			return err
		}
		if c.fresh {
			keepUndo(c.Path, c.undo)
		}
	}
	if p.record != nil {
		return p.record()
	}
	return nil
}

// follow returns where a link leads, even if nothing is there yet.
func follow(path string) string {
	for range 40 { // a loop has failed to be read already
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			dir, _ := filepath.Split(path)
			next = dir + next // not Join, whose tidying misreads ".." after a linked folder
		}
		path = next
	}
	return path
}

func (c Change) write(draft string) error {
	mode := fs.FileMode(0o666)
	if c.private || c.existed {
		mode = 0o600
	}
	dir, _ := filepath.Split(draft)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.WriteString(c.after)
	if info, missing := os.Stat(c.Path); missing == nil {
		err = errors.Join(err, f.Chmod(info.Mode().Perm()))
	}
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	// A running agent writes these files too.
	if now, _, err := read(c.Path); err != nil || now != c.before {
		return errors.New("something else has just written it: try again")
	}
	return nil
}

// delete removes the file, and the agent's folders that held nothing else.
func (c Change) delete() error {
	err := os.Remove(c.Path)
	for dir := filepath.Dir(c.Path); folders.Holds(c.within, filepath.Dir(dir)); dir = filepath.Dir(dir) {
		if syscall.Rmdir(dir) != nil { // which leaves a link alone
			break
		}
	}
	return err
}
