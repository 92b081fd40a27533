// Package flock locks files and folders against other goroutines and processes.
// A lock ends with its process, however that dies, and no child inherits it.
package flock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

const (
	timeout = 30 * time.Second
	poll    = time.Millisecond
)

// ErrHeld is a lock that someone else has.
var ErrHeld = errors.New("another process keeps it locked")

// File locks a file, which it makes if need be, or fails at once with [ErrHeld].
func File(path string) (unlock func(), err error) { return file(path, syscall.LOCK_EX) }

// Shared is File for a lock that many can hold at once. It keeps out only those who call File.
func Shared(path string) (unlock func(), err error) { return file(path, syscall.LOCK_SH) }

func file(path string, kind int) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return take(context.Background(), f, kind, 0)
}

// Folder waits for the lock on a folder, which nobody should hold for more than a moment.
func Folder(ctx context.Context, path string) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if unlock, err = Wait(ctx, f); errors.Is(err, ErrHeld) {
		err = fmt.Errorf("%w: look for a basisd that is suspended", err)
	}
	return unlock, err
}

// Wait is Folder for one that is open. It closes f, at once if it fails, or else with the lock.
func Wait(ctx context.Context, f *os.File) (unlock func(), err error) {
	return take(ctx, f, syscall.LOCK_EX, timeout)
}

func take(ctx context.Context, f *os.File, kind int, timeout time.Duration) (unlock func(), err error) {
	for deadline := time.Now().Add(timeout); ctx.Err() == nil; time.Sleep(poll) {
		if err = syscall.Flock(int(f.Fd()), kind|syscall.LOCK_NB); err == nil {
			return func() {
				// Closing is not enough: a child that is being started shares the file until its exec.
				_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
				_ = f.Close()
			}, nil
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		} else if err = ErrHeld; !time.Now().Before(deadline) {
			break
		}
	}
	_ = f.Close()
	return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("lock %s: %w", f.Name(), err))
}
