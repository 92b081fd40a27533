// Package lasting keeps a repository's hooks in force while their file is away, as it is after
// `git stash -u`, on an older branch, or half-way through a checkout.
//
// The data folder holds the last good file of each checkout, in hooks/REPOSITORY/CHECKOUT.json.
// Packages bring hooks too, so their lock is kept in the same way, in packages/ there, and the pins of MCP servers in pins/.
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
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Hooks is the files that give one .basis/ its hooks.
type Hooks struct {
	Root string // whose they are: the workspace, or one around it
	Own  Kept
	Lock Kept
}

// Kept is one of those files.
type Kept struct {
	File       *conf.File
	Remembered bool // the file is missing or empty, and this is its last good text

	memory Memory
}

// Policy is the files of hooks that apply in a workspace, the outermost first. There is at least one.
type Policy []Hooks

// Find returns the hooks of the workspace at root. While a .basis/ has no file of hooks, it has what is remembered
// of that, and also the hooks of the .basis/ around it. watch is told of each path before it is read.
func Find(dataDir, root string, watch func(paths ...string)) Policy {
	checkout, err := repo.Of(root)
	find := func(dir string) Hooks {
		watch(append(conf.Spellings(filepath.Join(dir, ".basis"), "hooks"), filepath.Join(dir, ".basis", packages.Lock))...)
		m, ours := In(dataDir, checkout, dir), filepath.Join(dir, ".basis")
		return Hooks{dir, m.fill(conf.Find(ours, "hooks", conf.Workspace)), m.ofLock().fill(packages.ReadLock(ours, conf.Workspace))}
	}
	found := Policy{find(root)}
	for dir := range checkout.Upward(root) {
		if err != nil || found[0].Own.decides() && !found[0].Own.Remembered {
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
		found[0].Own = found[0].Own.broken(err)
		return found[:1]
	}
	return found
}

// Pins takes the file of pins of the workspace at root, and returns the one that applies.
func Pins(dataDir, root string, own *conf.File) Kept {
	checkout, err := repo.Of(root)
	m := In(dataDir, checkout, root).ofPins()
	if err != nil {
		return Kept{memory: m}.broken(err)
	}
	return m.fill(own)
}

// IsWorkspace reports whether dir has a .basis/, or had one whose hooks or pins are remembered.
// Where the disk will not say, that is an error: a wrong guess either way would leave out some hooks.
func IsWorkspace(dataDir string, checkout repo.Checkout, dir string) (bool, error) {
	switch info, err := os.Stat(filepath.Join(dir, ".basis")); {
	case folders.Unanswered(err):
		return false, err
	case err == nil && info.IsDir():
		// Outside a repository a search can reach /tmp, where anyone may have left one.
		return checkout.Top != "" || int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid(), nil
	}
	own := In(dataDir, checkout, dir)
	for _, m := range []Memory{own, own.ofLock(), own.ofPins()} {
		r, err := m.read()
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return false, err
		} else if err != nil || m.parse(r) != nil { // a damaged record is for Find to report, and for Forget to clear
			return true, nil
		}
	}
	return false, nil
}

// decides reports whether the file has its list, or is broken and so may be meant to.
func (k Kept) decides() bool {
	if k.File.Root.Get(k.memory.key) != nil || len(k.File.Problems) > 0 {
		return true
	}
	trial := conf.Parse(k.File.Path, conf.Workspace, k.File.Text)
	trial.Section(k.memory.key) // which finds a misspelt key
	return len(trial.Problems) > 0
}

func (k Kept) broken(err error) Kept {
	k.File = &conf.File{Path: filepath.Join(k.memory.root, ".basis", k.memory.key), Scope: conf.Workspace}
	k.File.Problems = []conf.Problem{{
		Origin: conf.Origin{Scope: conf.Workspace, File: k.File.Path},
		Message: fmt.Sprintf("cannot tell which %s last applied: %v. Put the file back, or forget them with `basisd trust --revoke`",
			k.memory.key, err),
	}}
	return k
}

// Keep remembers the file, once its entries have been checked, unless it has a problem.
func (k Kept) Keep() error {
	if k.Remembered || k.File.Root.Get(k.memory.key) == nil || len(k.File.Problems) > 0 {
		return nil
	}
	_ = os.Remove(k.memory.file(".told")) // so that its next absence is news again
	data := rawjson.Must(record{version, k.memory.root, filepath.Base(k.File.Path), string(k.File.Text)})
	if kept, _ := os.ReadFile(k.memory.file(".json")); bytes.Equal(kept, data) {
		return nil
	}
	return folders.WritePrivate(k.memory.file(".json"), data)
}

// Notice says which hooks are remembered ones, and how to end that. It is empty if every file is in its place.
func (p Policy) Notice() string { return p.notice(func(Kept) bool { return true }) }

// NoticeOnce is Notice, for only the first caller since a file went away.
func (p Policy) NoticeOnce() string {
	return p.notice(func(k Kept) bool {
		f, err := os.OpenFile(k.memory.file(".told"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		_ = f.Close()
		return !errors.Is(err, fs.ErrExist)
	})
}

func (p Policy) notice(isNews func(Kept) bool) string {
	var notices []string
	for _, h := range p {
		tell := func(k Kept, what, remedy string) {
			if k.Remembered && isNews(k) {
				const format = "%s is missing or empty, so %s still apply. To remove them, %s, or run `basisd trust --revoke` in %s."
				notices = append(notices, fmt.Sprintf(format, k.File.Path, what, remedy, h.Root))
			}
		}
		tell(h.Own, "its last good hooks", "write `schema: 1` and `hooks: []` there")
		tell(h.Lock, "the hooks of its last good packages", "use `basisd packages remove`")
	}
	return strings.Join(notices, " ")
}
