package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// rewrite gives a file the content that compose returns, wholly or not at all.
// No other call changes the file from before compose until then.
func (w workspace) rewrite(ctx context.Context, name string, compose func() (string, error)) error {
	unlock, err := w.lock(ctx, filepath.Dir(name))
	if err != nil {
		return err
	}
	defer unlock()

	old, err := regular(w.root.Lstat(name))
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && w.readOnly(name, old):
		return errors.New("it is read-only: if it is meant to change, it must be made writable first")
	}
	content, err := compose()
	if err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(name), ".basisd-"+rand.Text())
	if err = cmp.Or(w.create(temp, content, old), context.Cause(ctx)); err == nil {
		err = w.root.Rename(temp, name)
	}
	if err != nil {
		_ = w.root.Remove(temp)
	}
	return err
}

// readOnly asks what a rename would not. The mode counts for itself, so that it stops root too.
func (w workspace) readOnly(name string, info fs.FileInfo) bool {
	const mayWrite = 2 // W_OK
	return info.Mode()&0o222 == 0 || errors.Is(syscall.Access(filepath.Join(w.dir, name), mayWrite), fs.ErrPermission)
}

// create writes a new file, with the owner and permissions of old if there is one.
func (w workspace) create(name, content string, old fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // nobody may open it who could not open the old one
	}
	f, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = f.WriteString(content); err == nil && old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		if f.Chown(int(owner.Uid), int(owner.Gid)) != nil {
			_ = f.Chown(-1, int(owner.Gid)) // only root can give a file away
		}
		err = f.Chmod(old.Mode().Perm())
	}
	return cmp.Or(err, f.Sync(), f.Close())
}
