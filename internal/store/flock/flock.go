// Package flock locks files and folders against other goroutines and processes.
// A lock ends with its process, however that dies, and no child inherits it.
package flock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

const (
	patience = 30 * time.Second
	poll     = time.Millisecond
)

// ErrHeld is a lock that someone else has.
var ErrHeld = errors.New("another process keeps it locked")

// File locks a file, which it makes if need be, or fails at once with [ErrHeld].
func File(path string) (unlock func(), err error) { return try(path, os.O_CREATE) }

// Folder waits for the lock on a folder, which nobody should hold for more than a moment.
func Folder(ctx context.Context, path string) (unlock func(), err error) {
	for deadline := time.Now().Add(patience); ctx.Err() == nil; time.Sleep(poll) {
		unlock, err := try(path, syscall.O_DIRECTORY)
		if !errors.Is(err, ErrHeld) {
			return unlock, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%w: look for a basisd that is suspended", err)
		}
	}
	return nil, ctx.Err()
}

func try(path string, flag int) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ErrHeld
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() {
		// Closing is not enough: a child that is being started shares the file until its exec.
		_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
		_ = f.Close()
	}, nil
}
