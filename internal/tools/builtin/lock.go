package builtin

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/basisd/basisd/internal/process/flock"
)

// unlockable stands in for the lock of any folder whose file system has none, such as NFS.
var unlockable sync.Mutex

// lock makes the writers in a folder take turns, those of other basisd processes
// too. A lock on the file would not do: each write puts another file in its place.
func (w workspace) lock(ctx context.Context, folder string) (unlock func(), err error) {
	f, err := w.root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	switch unlock, err = flock.Wait(ctx, f); {
	case errors.Is(err, flock.ErrHeld):
		return nil, errors.New("another program keeps its folder locked: try again")
	case err != nil && ctx.Err() == nil:
		unlockable.Lock()
		return unlockable.Unlock, nil
	}
	return unlock, err
}
