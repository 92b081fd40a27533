// Package trust remembers which of a repository's entries the user has agreed to run.
package trust

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const version = 1

// Grant is consent to one entry, as it was.
type Grant struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// Grants is all that the user has agreed to in a repository.
type Grants []Grant

// Has reports whether the user has agreed to an entry with this digest.
func (all Grants) Has(digest string) bool {
	return slices.ContainsFunc(all, func(g Grant) bool { return g.Digest == digest })
}

// Knows reports whether the user has agreed to any version of an entry.
func (all Grants) Knows(kind, name string) bool {
	return slices.ContainsFunc(all, func(g Grant) bool { return g.Kind == kind && g.Name == name })
}

type record struct {
	Version    int       `json:"v"`
	Repository string    `json:"repository"`
	Time       time.Time `json:"time"`
	Grant
}

// Store is one repository's grants: a file of JSON lines that only grows,
// so that going back to an earlier branch needs no new consent.
type Store struct {
	Path       string
	repository string

	mu     sync.Mutex
	read   fs.FileInfo // the file as it was last read
	grants Grants
}

// For returns the store of the workspace at root, a canonical path.
func For(dataDir, root string) (*Store, error) {
	checkout, err := repo.Of(root)
	if err != nil {
		return nil, fmt.Errorf("finding the workspace's repository: %w", err)
	}
	return &Store{Path: filepath.Join(dataDir, "trust", checkout.Key(root)+".jsonl"), repository: checkout.Identify(root)}, nil
}

// PackagesDir returns the folder of the stores that [ForPackage] gives.
func PackagesDir(dataDir string) string { return filepath.Join(dataDir, "trust", "packages") }

// ForPackage returns the store of one version of a package, by its digest. All of the user's repositories share it.
func ForPackage(dataDir, digest string) *Store {
	return &Store{Path: filepath.Join(PackagesDir(dataDir), digest+".jsonl")}
}

// Read returns the grants, or with an error none.
// It follows the file, so a grant or a revocation reaches a running server.
func (s *Store) Read() (Grants, error) {
	grants, err := s.load()
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("the record of consent cannot be read: %w", err)
	}
	return grants, nil
}

func (s *Store) load() (grants Grants, _ error) {
	info, err := os.Stat(s.Path)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read != nil && os.SameFile(info, s.read) && info.Size() == s.read.Size() && info.ModTime().Equal(s.read.ModTime()) {
		return s.grants, nil
	}
	data, err := os.ReadFile(s.Path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var r record
		switch err := json.Unmarshal(line, &r); {
		case r.Version > version: // for all we know, it takes back one of the others
			return nil, fmt.Errorf("a newer basisd wrote %s: upgrade this one, or start again with `basisd trust --revoke`", s.Path)
		case err == nil && r.Version == version:
			grants = append(grants, r.Grant)
		}
	}
	s.read, s.grants = info, grants
	return grants, nil
}

// Add records grants.
func (s *Store) Add(grants []Grant) error {
	lines := []byte("\n") // ends a line that an earlier failed write left open
	for _, g := range grants {
		lines = append(append(lines, rawjson.Must(record{version, s.repository, time.Now().UTC(), g})...), '\n')
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(lines)
	return errors.Join(err, f.Close())
}

// Revoke forgets every grant.
func (s *Store) Revoke() error {
	if err := os.Remove(s.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
