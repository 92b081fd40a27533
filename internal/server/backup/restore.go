package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/store/database"
)

// Restored says what a restore did.
type Restored struct {
	Taken time.Time // when the backup was
	Dir   string    // where the data folder was then
	Kept  string    // the folder with what the data folder held before, or empty if it held nothing
}

// Restore makes a data folder what a backup says. It checks the whole backup before it moves anything, and deletes nothing.
func Restore(ctx context.Context, dataDir string, from io.Reader) (r Restored, err error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return r, err
	} else if err := checkOwner(dataDir); err != nil {
		return r, err
	}
	release, err := database.HoldAlone(ctx, filepath.Join(dataDir, database.Name))
	if err != nil {
		return r, err
	}
	defer release()
	staged := filepath.Join(dataDir, unpacking)
	defer copies.Remove(staged) //nolint:errcheck // the next restore tries again
	m, err := stage(ctx, from, staged)
	if err != nil {
		return r, fmt.Errorf("nothing is changed, because the backup could not be unpacked: %w", err)
	}
	unlock, err := flock.Folder(ctx, dataDir) // under which the database is opened
	if err != nil {
		return r, err
	}
	defer unlock()
	r.Taken, r.Dir = m.Taken, m.Dir
	r.Kept, err = swap(dataDir, staged, os.Rename)
	return r, err
}

func stage(ctx context.Context, from io.Reader, dir string) (m manifest, err error) {
	if err := errors.Join(copies.Remove(dir), os.Mkdir(dir, 0o700)); err != nil {
		return m, err
	}
	if m, err = unpack(interruptible{ctx, from}, dir); err != nil {
		return m, err
	}
	path := filepath.Join(dir, database.Name)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err := database.Verify(ctx, path); err != nil {
		return m, fmt.Errorf("its database: %w", err)
	}
	return m, nil
}

type move struct{ from, to string }

// moves lists the renames that would take the data in one folder to another.
func moves(from, to string) (list []move, err error) {
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		if !stays(e.Name()) {
			list = append(list, move{filepath.Join(from, e.Name()), filepath.Join(to, e.Name())})
		}
	}
	return list, err
}

// swap moves the old data aside and the staged data in. That takes several renames, so until
// they are all done, or all undone, a marker keeps the database from being opened.
func swap(dataDir, staged string, rename func(from, to string) error) (kept string, err error) {
	shelf, marker := filepath.Join(dataDir, replaced), filepath.Join(dataDir, database.Name+database.RestoringSuffix)
	if err := os.MkdirAll(shelf, 0o700); err != nil {
		return "", err
	}
	if kept, err = os.MkdirTemp(shelf, time.Now().UTC().Format("2006-01-02T150405Z-")); err != nil {
		return "", err
	}
	defer func(dir string) { _, _ = os.Remove(dir), os.Remove(shelf) }(kept) // if they are empty
	out, outErr := moves(dataDir, kept)
	in, inErr := moves(staged, dataDir)
	_, unmarked := os.Lstat(marker)
	if err := errors.Join(outErr, inErr); err != nil {
		return "", err
	} else if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return "", err
	}
	all := slices.Concat(out, in)
	for i, m := range all {
		if err = rename(m.from, m.to); err == nil {
			continue
		}
		for _, m := range slices.Backward(all[:i]) {
			if stuck := rename(m.to, m.from); stuck != nil {
				return "", fmt.Errorf("%w; some of the old data is left in %s: mend the cause, and restore again", err, kept)
			}
		}
		if unmarked != nil { // else an earlier restore was cut off, and the folder is still a mixture
			err = errors.Join(err, os.Remove(marker))
		}
		return "", fmt.Errorf("nothing is changed: %w", err)
	}
	syscall.Sync() // once, which is much quicker than once for each file
	if len(out) == 0 {
		kept = ""
	}
	return kept, os.Remove(marker)
}
