package eventstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/process/flock"
)

// fileLocks is a folder with a locked file for each conversation that is being driven.
//
// A file is made, tried or removed only under the folder's own lock. So a
// probe is never taken for a driver, and nobody locks a file that has been removed.
type fileLocks struct{ folder string }

// openFileLocks finds a database's locks, and clears away those of processes that have died.
func openFileLocks(ctx context.Context, database string) (locks, error) {
	// Every name for one database must lead to the same locks.
	path, err := filepath.Abs(database)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	l := fileLocks{path + "-locks"}
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(l.folder)
	for _, f := range files {
		if _, err := l.probe(ctx, filepath.Join(l.folder, f.Name())); err != nil {
			return nil, err
		}
	}
	return l, err
}

// file is named by a digest, since an id may be any text.
func (l fileLocks) file(id string) string {
	return filepath.Join(l.folder, fmt.Sprintf("%x", sha256.Sum256([]byte(id))))
}

func (l fileLocks) take(ctx context.Context, id string) (_ string, release func(), err error) {
	leave, err := flock.Folder(ctx, l.folder)
	if err != nil {
		return "", nil, err
	}
	defer leave()
	unlock, err := flock.File(l.file(id))
	if errors.Is(err, flock.ErrHeld) {
		return "", nil, agent.ErrBusy
	}
	if err != nil {
		return "", nil, err
	}
	return "", func() {
		unlock()
		_, _ = l.probe(context.WithoutCancel(ctx), l.file(id)) // or else the next Open removes it
	}, nil
}

func (l fileLocks) held(ctx context.Context, id string) (bool, error) {
	return l.probe(ctx, l.file(id))
}

// probe reports whether a file is locked, and removes it if not.
func (l fileLocks) probe(ctx context.Context, file string) (held bool, err error) {
	leave, err := flock.Folder(ctx, l.folder)
	if err != nil {
		return false, err
	}
	defer leave()
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) { // trying it would make it, which a full disk refuses
		return false, nil
	}
	unlock, err := flock.File(file)
	if errors.Is(err, flock.ErrHeld) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	defer unlock()
	return false, os.Remove(file)
}
