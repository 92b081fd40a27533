package packages

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/flock"
)

// Store is a folder of packages, each in a folder named for its hash. Many processes may use it at once.
type Store struct {
	dir  string
	mode fs.FileMode
}

// StoreOf returns the store of a scope's packages. The system's is one that every user can read.
func StoreOf(scope conf.Scope, dataDir string) Store {
	if scope == conf.System {
		return Store{filepath.Join(folders.System, "store"), 0o755}
	}
	return Store{filepath.Join(dataDir, "packages"), 0o700}
}

func (s Store) tree(hash string) *tree {
	return &tree{home: filepath.Join(s.dir, strings.Replace(hash, ":", "-", 1)), hash: hash}
}

// Draft is where files are gathered, so that they enter the store in one step or not at all. Close it when done.
type Draft struct {
	Files   string // an empty folder, for what is to be kept
	Scratch string // and one for anything else

	store  Store
	dir    string
	tree   *tree
	unlock func()
}

// Draft starts one, and removes those whose process has died.
func (s Store) Draft(ctx context.Context) (*Draft, error) {
	drafts := filepath.Join(s.dir, "drafts")
	if err := errors.Join(os.MkdirAll(drafts, s.mode), os.Chmod(s.dir, s.mode)); err != nil {
		return nil, err
	}
	unlock, err := flock.Folder(ctx, s.dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	others, _ := os.ReadDir(drafts)
	for _, other := range others {
		if unlock, err := flock.File(filepath.Join(drafts, other.Name(), "lock")); err == nil {
			_ = os.RemoveAll(filepath.Join(drafts, other.Name()))
			unlock()
		}
	}
	d := &Draft{store: s}
	if d.dir, err = os.MkdirTemp(drafts, ""); err != nil {
		return nil, err
	}
	d.tree = &tree{home: filepath.Join(d.dir, "new")}
	d.Files, d.Scratch = d.tree.files(), filepath.Join(d.dir, "scratch")
	if err := errors.Join(os.MkdirAll(d.Files, 0o755), os.Mkdir(d.Scratch, 0o700)); err != nil {
		return nil, err
	}
	d.unlock, err = flock.File(filepath.Join(d.dir, "lock"))
	return d, err
}

// Close removes what is left of the draft.
func (d *Draft) Close() {
	_ = os.RemoveAll(d.dir)
	d.unlock()
}

// Seal makes the files read-only, writes their index, and returns its hash.
func (d *Draft) Seal() (hash string, _ error) {
	err := filepath.Walk(d.tree.home, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil || info.Mode().Type() == fs.ModeSymlink:
			return err
		case info.IsDir(): // which stays writable, so that the store can be deleted like any folder
			return os.Chmod(path, 0o755)
		case info.Mode()&0o100 != 0:
			return os.Chmod(path, 0o555)
		}
		return os.Chmod(path, 0o444)
	})
	if err != nil {
		return "", err
	}
	lines, err := describe(d.Files, ".", func(string) {})
	if err != nil {
		return "", err
	}
	text := []byte(heading + strings.Join(lines, ""))
	d.tree.hash = hashOf(text)
	return d.tree.hash, folders.Replace(d.tree.indexFile(), text, 0o444)
}

// Keep puts the sealed files into the store, as the package with their hash.
func (d *Draft) Keep(ctx context.Context) error { return d.moveTo(ctx, d.store.tree(d.tree.hash)) }

// KeepAs puts the sealed files into the store, as what [Package.ForPlugin] has returned.
func (d *Draft) KeepAs(ctx context.Context, plugin *Package) error {
	parent := filepath.Dir(plugin.runs.home)
	if err := errors.Join(os.MkdirAll(parent, 0o755), os.Chmod(parent, 0o755)); err != nil {
		return err
	}
	return d.moveTo(ctx, plugin.runs)
}

// moveTo leaves a whole tree alone, since a program may be running from it, and replaces a damaged one.
func (d *Draft) moveTo(ctx context.Context, place *tree) error {
	unlock, err := flock.Folder(ctx, d.store.dir)
	if err != nil {
		return err
	}
	defer unlock()
	if place.check() == nil {
		return nil
	}
	if err := os.Rename(place.home, filepath.Join(d.dir, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(d.tree.home, place.home)
}
