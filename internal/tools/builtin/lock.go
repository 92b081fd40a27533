package builtin

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	lockWait = 30 * time.Second
	lockPoll = 2 * time.Millisecond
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
	ctx, cancel := context.WithTimeoutCause(ctx, lockWait, errors.New("another program keeps its folder locked: try again"))
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(lockPoll) {
		switch err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
		case err == nil:
			return func() { _ = f.Close() }, nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			_ = f.Close()
			unlockable.Lock()
			return unlockable.Unlock, nil
		}
	}
	_ = f.Close()
	return nil, context.Cause(ctx)
}
