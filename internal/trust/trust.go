// Package trust remembers which of a repository's entries the user has agreed to run.
package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/rawjson"
)

const version = 1

// Grant is consent to one entry, as it was.
type Grant struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Digest string `json:"digest"`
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
	grants []Grant
}

// For returns the store of the workspace at root, a canonical path.
func For(dataDir, root string) *Store {
	repository := identify(root)
	name := fmt.Sprintf("%.16x.jsonl", sha256.Sum256([]byte(repository)))
	return &Store{Path: filepath.Join(dataDir, "trust", name), repository: repository}
}

// Has reports whether the user has agreed to an entry with this digest.
// It follows the file, so a grant or a revocation reaches a running server.
func (s *Store) Has(digest string) bool {
	return slices.ContainsFunc(s.load(), func(g Grant) bool { return g.Digest == digest })
}

// Knows reports whether the user has agreed to any version of an entry.
func (s *Store) Knows(kind, name string) bool {
	return slices.ContainsFunc(s.load(), func(g Grant) bool { return g.Kind == kind && g.Name == name })
}

// load returns the grants. What cannot be read grants nothing.
func (s *Store) load() []Grant {
	info, err := os.Stat(s.Path)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read != nil && os.SameFile(info, s.read) && info.Size() == s.read.Size() && info.ModTime().Equal(s.read.ModTime()) {
		return s.grants
	}
	data, err := os.ReadFile(s.Path)
	if err != nil {
		return nil
	}
	s.read, s.grants = info, nil
	for line := range bytes.Lines(data) {
		var r record
		if json.Unmarshal(line, &r) == nil && r.Version == version {
			s.grants = append(s.grants, r.Grant)
		}
	}
	return s.grants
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
