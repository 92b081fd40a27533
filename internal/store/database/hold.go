package database

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/basisd/basisd/internal/process/flock"
)

// These follow the name of a SQLite database, for files beside it.
const (
	// LockSuffix names the file on which everyone who has the database open holds a shared lock.
	// The database itself will not do: closing a descriptor of it would drop this process's SQLite locks.
	LockSuffix = "-open"
	// RestoringSuffix names a file that is there while the folder is partly old and partly restored.
	RestoringSuffix = "-restoring"
)

var errRestoring = errors.New("a restore is under way, or was cut off: wait for it, or run `basisd restore` again")

// Hold keeps the SQLite database at path from being replaced, until release is called. The file need not exist.
func Hold(path string) (release func(), err error) {
	unlock, err := flock.Shared(path + LockSuffix)
	if errors.Is(err, flock.ErrHeld) {
		return nil, errRestoring
	} else if err != nil {
		return nil, err
	}
	if err := checkNotRestoring(path); err != nil {
		unlock()
		return nil, err
	}
	return sync.OnceFunc(unlock), nil
}

// HoldAlone keeps everyone else from opening the SQLite database at path. It fails if anyone has it open.
func HoldAlone(ctx context.Context, path string) (release func(), err error) {
	leave, err := flock.Folder(ctx, filepath.Dir(path)) // whoever is opening it holds this first
	if err != nil {
		return nil, err
	}
	defer leave()
	if release, err = flock.File(path + LockSuffix); errors.Is(err, flock.ErrHeld) {
		err = fmt.Errorf("another basisd has %s open: stop the server and any other basisd command first", path)
	}
	return release, err
}

func checkNotRestoring(path string) error {
	if _, err := os.Lstat(path + RestoringSuffix); err == nil {
		return errRestoring
	}
	return nil
}
