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
	"slices"
	"strings"
	"syscall"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Hooks is one file of hooks.
type Hooks struct {
	File       *conf.File
	Root       string // whose file it is: the workspace, or one around it
	Remembered bool   // the file is missing or empty, and this is its last good text

	memory Memory
}

// Policy is the files of hooks that apply in a workspace, the outermost first. There is at least one.
type Policy []Hooks

// Find returns the hooks of the workspace at root. While a .basis/ has no file of hooks, it has what is remembered
// of that, and also the hooks of the .basis/ around it. watch is told of each path before it is read.
func Find(dataDir, root string, watch func(paths ...string)) Policy {
	checkout, err := repo.Of(root)
	find := func(dir string) Hooks {
		watch(conf.Spellings(filepath.Join(dir, ".basis"), "hooks")...)
		return In(dataDir, checkout, dir).hooks()
	}
	found := Policy{find(root)}
	for dir := range checkout.Upward(root) {
		if err != nil || found[0].decides() && !found[0].Remembered {
			break
		}
		var is bool
		if is, err = IsWorkspace(dataDir, checkout, dir); !is && dir == root {
			break
		} else if is && dir != root {
			found = slices.Insert(found, 0, find(dir))
		}
	}
	if err != nil {
		return Policy{found[0].broken(err)}
	}
	return found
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
		Origin: conf.Origin{Scope: conf.Workspace, File: h.File.Path},
		Message: fmt.Sprintf("cannot tell which hooks last applied: %v. Put the file back, or forget them with `basisd trust --revoke`",
			err),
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

// Notice says which hooks are remembered ones, and how to end that. It is empty if every file is in its place.
func (p Policy) Notice() string { return p.notice(func(Hooks) bool { return true }) }

// NoticeOnce is Notice, for only the first caller since a file went away.
func (p Policy) NoticeOnce() string {
	return p.notice(func(h Hooks) bool {
		f, err := os.OpenFile(h.memory.file(".told"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		_ = f.Close()
		return !errors.Is(err, fs.ErrExist)
	})
}

func (p Policy) notice(isNews func(Hooks) bool) string {
	var notices []string
	for _, h := range p {
		if h.Remembered && isNews(h) {
			notices = append(notices, fmt.Sprintf("%s is missing or empty, so its last good hooks still apply. "+
				"To remove them, write `schema: 1` and `hooks: []` there, or run `basisd trust --revoke` in %s.", h.File.Path, h.Root))
		}
	}
	return strings.Join(notices, " ")
}
