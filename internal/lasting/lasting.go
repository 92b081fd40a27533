// Package lasting keeps a repository's hooks in force while their file is away, as it is after
// `git stash -u`, on an older branch, or half-way through a checkout.
//
// The data folder holds the last good file of each checkout, in hooks/REPOSITORY/CHECKOUT.json.
package lasting

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/internal/repo"
)

// Hooks is the file of hooks that applies in a workspace.
type Hooks struct {
	File       *conf.File
	Root       string // whose file it is: the workspace, or one around it
	Remembered bool   // the file is missing or empty, and this is its last good text

	memory Memory
}

// Find returns the hooks of the workspace at root: its own file, or what is remembered of that. A .basis/
// with neither has the hooks of the nearest one around it. watch is told of each path before it is read.
func Find(dataDir, root string, watch func(paths ...string)) Hooks {
	checkout, err := repo.Of(root)
	find := func(dir string) Hooks {
		watch(conf.Spellings(filepath.Join(dir, ".basis"), "hooks")...)
		return In(dataDir, checkout, dir).hooks()
	}
	own := find(root)
	if err != nil {
		return own.broken(err)
	}
	if own.decides() {
		return own
	}
	for dir := range checkout.Upward(root) {
		switch is, err := IsWorkspace(dataDir, checkout, dir); {
		case err != nil:
			return own.broken(err)
		case !is && dir == root:
			return own
		case is && dir != root:
			if outer := find(dir); outer.decides() {
				return outer
			}
		}
	}
	return own
}

// IsWorkspace reports whether dir has a .basis/, or had one whose hooks are remembered.
// Where the disk will not say, that is an error: a wrong guess either way would leave out some hooks.
func IsWorkspace(dataDir string, checkout repo.Checkout, dir string) (bool, error) {
	switch info, err := os.Stat(filepath.Join(dir, ".basis")); {
	case folders.Unanswered(err):
		return false, err
	case err == nil && info.IsDir():
		// Outside a repository a search can reach /tmp, where anyone may have left one.
		return checkout.Top != "" || int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid(), nil
	}
	m := In(dataDir, checkout, dir)
	r, err := m.read()
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return false, err
	}
	return err != nil || m.parse(r) != nil, nil // a damaged record is for Find to report, and for Forget to clear
}

// decides reports whether the file has a list of hooks, or is broken and so may be meant to.
func (h Hooks) decides() bool {
	if h.File.Root.Get("hooks") != nil || len(h.File.Problems) > 0 {
		return true
	}
	trial := conf.Parse(h.File.Path, conf.Workspace, h.File.Text)
	trial.Section("hooks") // which finds a misspelt key
	return len(trial.Problems) > 0
}

func (h Hooks) broken(err error) Hooks {
	h.File = &conf.File{Path: filepath.Join(h.Root, ".basis", "hooks"), Scope: conf.Workspace}
	h.File.Problems = []conf.Problem{{
		Origin:  conf.Origin{Scope: conf.Workspace, File: h.File.Path},
		Message: fmt.Sprintf("cannot tell which hooks last applied: %v. Put the file back, or forget them with `basisd trust --revoke`", err),
	}}
	return h
}

// Keep remembers the file, once its entries have been checked, unless it has a problem.
func (h Hooks) Keep() error {
	if h.Remembered || !h.File.Root.Get("hooks").IsList() || len(h.File.Problems) > 0 {
		return nil
	}
	_ = os.Remove(h.memory.file(".told")) // so that its next absence is news again
	data := rawjson.Must(record{version, h.Root, filepath.Base(h.File.Path), string(h.File.Text)})
	if kept, _ := os.ReadFile(h.memory.file(".json")); bytes.Equal(kept, data) {
		return nil
	}
	return folders.WritePrivate(h.memory.file(".json"), data)
}

// Notice says that remembered hooks apply, and how to end that. It is empty if the file is in its place.
func (h Hooks) Notice() string {
	if !h.Remembered {
		return ""
	}
	return fmt.Sprintf("%s is missing or empty, so its last good hooks still apply. "+
		"To remove them, write `schema: 1` and `hooks: []` there, or run `basisd trust --revoke` in %s.", h.File.Path, h.Root)
}

// NoticeOnce is Notice, for only the first caller since the file went away.
func (h Hooks) NoticeOnce() string {
	if !h.Remembered {
		return ""
	}
	f, err := os.OpenFile(h.memory.file(".told"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return ""
	}
	_ = f.Close()
	return h.Notice()
}
