package tenancy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/text/plain"
)

// CheckFolders fails if a data folder has the files of tenants that its database does not know, as when that was lost.
// It lets pass, and returns, folders that never had a copy: the first release could write a deleted tenant's log again.
//
// A row is added before its folder and removed after it. So with a look on each side of known, tenants may come and go meanwhile.
func CheckFolders(dataDir string, known func() (ids []string, err error)) (leftovers []string, err error) {
	entries, err := os.ReadDir(Dir(dataDir, ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids, err := known()
	if err != nil {
		return nil, err
	}
	var lost []string
	for _, e := range entries {
		id, dir := e.Name(), Dir(dataDir, e.Name())
		if !tenantID.MatchString(id) || slices.Contains(ids, id) || !holdsFiles(dir) {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, "work")); errors.Is(err, fs.ErrNotExist) {
			leftovers = append(leftovers, dir)
		} else {
			lost = append(lost, id)
		}
	}
	if len(lost) == 0 {
		return leftovers, nil
	}
	const format = "%s has the files of tenants that the database does not know (%s): if the database was lost, restore a backup; " +
		"if it is the wrong one, check BASIS_DATABASE_URL; to go on without those tenants, move their folders out of the data folder"
	return nil, fmt.Errorf(format, Dir(dataDir, ""), plain.Cut(strings.Join(lost, ", "), 200))
}

func (s *Service) checkFolders(ctx context.Context) error {
	leftovers, err := CheckFolders(s.DataDir, func() ([]string, error) { return s.records.TenantIDs(ctx) })
	for _, dir := range leftovers {
		s.Log.Warn("a deleted tenant has left files, which you can remove", "folder", dir)
	}
	return err
}

// checkUnused keeps a new tenant from getting the files of an earlier one with its id.
func (s *Service) checkUnused(ctx context.Context, id string) error {
	if !holdsFiles(Dir(s.DataDir, id)) {
		return nil
	}
	_, err := s.records.Tenant(ctx, id)
	if errors.Is(err, records.ErrNotFound) {
		message := fmt.Sprintf("%s has the files of an earlier tenant, which the database does not know", Dir(s.DataDir, id))
		return &Error{Conflict, message, "restore a backup if the database was lost, or else move that folder away"}
	}
	return err
}

// holdsFiles reports whether a folder has more in it than empty folders, or may have.
func holdsFiles(dir string) (found bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, e fs.DirEntry, err error) error {
		if found = !errors.Is(err, fs.ErrNotExist) && (err != nil || !e.IsDir()); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
