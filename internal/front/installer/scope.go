package installer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/flock"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Scope is the packages of a workspace, of the user or of the system.
type Scope struct {
	packages.List
	Dir string

	remembered *conf.File
}

// Read reads the packages that dir names. remembered, which may be nil, is the lock that applies while dir's is missing or empty.
func Read(dir string, scope conf.Scope, remembered *conf.File) Scope {
	lock := packages.ReadLock(dir, scope)
	if remembered != nil && lock.Root.Get(packages.Key) == nil && len(lock.Problems) == 0 {
		lock = conf.Parse(remembered.Path, scope, remembered.Text)
	}
	return Scope{packages.Join(conf.Find(dir, packages.Manifest, scope), lock), dir, remembered}
}

// Again reads the same scope as it is now.
func (s Scope) Again() Scope { return Read(s.Dir, s.Lock.Scope, s.remembered) }

// Remembered reports whether one of the two files is away, so that only the packages' hooks apply.
func (s Scope) Remembered() bool {
	return s.Manifest.Root.Get(packages.Key) == nil ||
		s.remembered != nil && packages.ReadLock(s.Dir, s.Lock.Scope).Root.Get(packages.Key) == nil
}

// PrepareSystem makes sure that we can write in the system's folder, and that every user can read a new one, whatever the umask.
func PrepareSystem() error {
	const writable = 2
	err := os.Mkdir(folders.System, 0o755)
	if err == nil {
		err = os.Chmod(folders.System, 0o755)
	} else if errors.Is(err, fs.ErrExist) {
		err = syscall.Access(folders.System, writable)
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("this takes root, since it writes in %s: run it again with sudo", folders.System)
	} else if err != nil {
		return fmt.Errorf("cannot write in %s: %w", folders.System, err)
	}
	return nil
}

// Err returns what is wrong with the scope's files.
func (s Scope) Err() error {
	var problems []host.Problem
	for _, p := range s.Problems() {
		problems = append(problems, host.Problem{File: p.File, Line: p.Line, Message: p.Message})
	}
	if problems == nil {
		return nil
	}
	return &host.ConfigError{Problems: problems}
}

// base is where a relative path to a repository starts.
func (s Scope) base() string {
	if s.Lock.Scope == conf.Workspace {
		return filepath.Dir(s.Dir)
	}
	return s.Dir
}

// NewEntry returns an entry that the scope does not have yet. A folder that the user has typed is written so that others find it too.
func (s Scope) NewEntry(name string, from packages.Source, tools []string) packages.Entry {
	if info, err := os.Stat(from.Git); err == nil && info.IsDir() && !filepath.IsAbs(from.Git) {
		from.Git, _ = folders.Canonical(from.Git)
		if relative, err := filepath.Rel(s.base(), from.Git); err == nil && s.Lock.Scope == conf.Workspace {
			from.Git = relative
		}
	}
	return packages.Entry{Name: name, Origin: conf.Origin{Scope: s.Lock.Scope, File: s.ManifestPath()}, Wanted: from, Tools: tools}
}

// ManifestPath returns where the list is, or will be.
func (s Scope) ManifestPath() string {
	return cmp.Or(s.Manifest.Path, filepath.Join(s.Dir, packages.Manifest+".yaml"))
}

// With returns the scope with an entry added, or in place of the one of its name. Nothing is saved.
func (s Scope) With(e packages.Entry) (Scope, error) {
	entries := slices.Clone(s.Entries)
	if i := s.Index(e.Name); i >= 0 {
		entries[i] = e
	} else {
		entries = append(entries, e)
	}
	return s.rewrite(entries, "")
}

// Without is With for taking an entry out.
func (s Scope) Without(name string) (Scope, error) {
	return s.rewrite(slices.DeleteFunc(slices.Clone(s.Entries), func(e packages.Entry) bool { return e.Name == name }), name)
}

// rewrite touches only those lines of the manifest that no longer hold.
func (s Scope) rewrite(entries []packages.Entry, removed string) (_ Scope, err error) {
	manifest := conf.Parse(s.ManifestPath(), s.Lock.Scope, s.Manifest.Text)
	for _, e := range entries {
		var fields any = struct {
			packages.Source
			Tools []string `json:"tools,omitzero"`
		}{e.Wanted, e.Tools}
		if written := manifest.Root.Get(packages.Key).Get(e.Name); written.Get("rev").Text() == e.Wanted.Rev && written != nil {
			continue
		} else if written != nil {
			fields = map[string]string{"rev": e.Wanted.Rev}
		}
		if manifest, err = manifest.Set(packages.Key, e.Name, rawjson.Must(fields)); err != nil {
			return s, err
		}
	}
	if manifest, err = manifest.Remove(packages.Key, removed); err != nil {
		return s, err
	}
	s.List = packages.Join(manifest, conf.Parse(filepath.Join(s.Dir, packages.Lock), s.Lock.Scope, []byte(packages.LockText(entries))))
	return s, s.Err()
}

// Draft returns a builder that reads the scope as it is here, saved or not.
func (s Scope) Draft(b host.WorkspaceBuilder) host.WorkspaceBuilder {
	return b.WithPackagesDraft(s.Manifest.Path, string(s.Manifest.Text)).WithPackagesDraft(s.Lock.Path, string(s.Lock.Text))
}

// Save applies a change to the files as they are now, which another process may have changed meanwhile.
func (s Scope) Save(ctx context.Context, change func(Scope) (Scope, error)) error {
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return err
	}
	unlock, err := flock.Folder(ctx, s.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	before := s.Again()
	if err := before.Err(); err != nil {
		return err
	}
	after, err := change(before)
	if err != nil {
		return err
	}
	// A lock may have more than its manifest, and never less, so this order is sound if we are killed between the two.
	first, second := after.Lock, after.Manifest
	if len(after.Entries) < len(before.Entries) {
		first, second = second, first
	}
	if err := first.Save(); err != nil {
		return err
	}
	return second.Save()
}
