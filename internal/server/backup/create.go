package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Create backs a data folder up to file, which it replaces only with a whole backup. A server may be running.
// It calls warn for each path that is not stored as it is.
func Create(ctx context.Context, dataDir, file string, warn func(path, why string)) error {
	if err := checkOwner(dataDir); err != nil {
		return err
	}
	file, err := destination(dataDir, file)
	if err != nil {
		return err
	}
	release, err := database.Hold(filepath.Join(dataDir, database.Name))
	if err != nil {
		return err
	}
	defer release()
	drafts, err := os.MkdirTemp(filepath.Dir(file), ".basisd-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(drafts)
	out, err := os.OpenFile(filepath.Join(drafts, "archive"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()

	buffered := bufio.NewWriterSize(out, 1<<16)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // only an unknown level fails
	p := packer{archive: tar.NewWriter(zipped), warn: warn, stored: map[identity]string{}}
	if err := p.addAll(ctx, dataDir, drafts); err != nil {
		return err
	}
	if err := errors.Join(p.archive.Close(), zipped.Close(), buffered.Flush(), out.Sync()); err != nil {
		return err
	}
	return os.Rename(out.Name(), file)
}

// destination returns the full path of file, if a backup may go there.
func destination(dataDir, file string) (string, error) {
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file: give the name of the file to write", file)
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	if dataDir, err = filepath.EvalSymlinks(dataDir); err == nil && folders.Holds(dataDir, dir) {
		err = fmt.Errorf("%s is inside the data folder: choose a place outside it", file)
	}
	return filepath.Join(dir, filepath.Base(file)), err
}

// addAll takes the database first, so that the files are no older than what it says of them.
func (p packer) addAll(ctx context.Context, dataDir, drafts string) error {
	now := time.Now().UTC()
	text := rawjson.Must(manifest{version, now, dataDir})
	if err := p.archive.WriteHeader(&tar.Header{Name: manifestName, Mode: 0o600, Size: int64(len(text)), ModTime: now}); err != nil {
		return err
	} else if _, err := p.archive.Write(text); err != nil {
		return err
	}
	_, err := tenancy.CheckFolders(dataDir, func() (_ []string, err error) {
		p.tenants, err = p.addDatabase(ctx, filepath.Join(dataDir, database.Name), drafts)
		return p.tenants, err
	})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dataDir)
	if err != nil {
		return err
	}
	defer root.Close()
	return p.addEntries(ctx, root, "")
}

// addDatabase returns the ids of the tenants in what it has added.
func (p packer) addDatabase(ctx context.Context, path, drafts string) (tenants []string, err error) {
	if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // only runs and servers make one
	} else if err == nil && info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty: restore a backup, or delete it if it never held anything", path)
	}
	snapshot := filepath.Join(drafts, database.Name)
	if err := database.Snapshot(ctx, path, snapshot); err != nil {
		return nil, fmt.Errorf("copy %s: %w", path, err)
	} else if err := os.Chmod(snapshot, 0o600); err != nil {
		return nil, err
	}
	db := database.OpenSnapshot(snapshot)
	defer db.Close()
	if tenants, err = records.New(db).TenantIDs(ctx); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(drafts)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return tenants, p.add(ctx, root, database.Name)
}
