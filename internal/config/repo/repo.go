// Package repo finds a folder's git repository, and that repository's other checkouts.
// It reads git's files rather than run git, which obeys the repository's config.
package repo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
)

// Checkout is one working tree of a repository. The zero value stands for a folder outside git.
type Checkout struct {
	Top    string // the folder that has the .git
	shared string // git's folder for all the checkouts, if this one is a worktree
}

// Of returns the checkout that holds dir, a canonical path.
func Of(dir string) (Checkout, error) {
	for dir := range (Checkout{}).Upward(dir) {
		switch _, err := os.Lstat(filepath.Join(dir, ".git")); {
		case err == nil:
			return at(dir)
		case folders.Unanswered(err):
			return Checkout{}, err
		}
	}
	return Checkout{}, nil
}

func at(top string) (Checkout, error) {
	gitDir, err := follow(filepath.Join(top, ".git"), "gitdir:")
	back := ""
	if filepath.Base(filepath.Dir(gitDir)) == "worktrees" {
		back, err = follow(filepath.Join(gitDir, "gitdir"), "")
	}
	switch {
	case folders.Unanswered(err):
		return Checkout{}, err
	case back != filepath.Join(top, ".git"): // any folder can point at a repository; only a real worktree is pointed back at
		return Checkout{Top: top}, nil
	}
	return Checkout{top, filepath.Dir(filepath.Dir(gitDir))}, nil
}

// Upward yields dir and the folders above it, as far as the checkout's top.
func (c Checkout) Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != c.Top && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// GitDir returns the folder that git shares between the repository's checkouts, or "" outside git.
func (c Checkout) GitDir() string {
	if c.shared != "" || c.Top == "" {
		return c.shared
	}
	linked, _ := follow(filepath.Join(c.Top, ".git"), "gitdir:") // a submodule's is elsewhere
	return cmp.Or(linked, filepath.Join(c.Top, ".git"))
}

// Main returns the top of the repository's main checkout. A bare repository has none, and gives this one's.
func (c Checkout) Main() string {
	if filepath.Base(c.shared) == ".git" {
		return filepath.Dir(c.shared)
	}
	return c.Top
}

// IsSubmodule reports whether the checkout is part of another repository.
func (c Checkout) IsSubmodule() bool {
	return c.shared == "" && strings.Contains(c.GitDir(), "/.git/") && strings.Contains(c.GitDir(), "/modules/")
}

// Identify names a folder of the checkout so that its copies in the repository's worktrees have one name.
func (c Checkout) Identify(dir string) string {
	if c.shared == "" {
		return dir
	}
	inside, _ := filepath.Rel(c.Top, dir)
	return filepath.Join(strings.TrimSuffix(c.shared, "/.git"), inside)
}

// Key is Identify as a file's name, for what basisd keeps about that folder.
func (c Checkout) Key(dir string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.Identify(dir))))
}

// Others returns the tops of the repository's other checkouts.
func (c Checkout) Others() (tops []string) {
	if c.Top == "" {
		return nil
	}
	if c.Main() != c.Top {
		tops = append(tops, c.Main())
	}
	shared := c.GitDir()
	worktrees, _ := os.ReadDir(filepath.Join(shared, "worktrees"))
	for _, w := range worktrees {
		dotGit, _ := follow(filepath.Join(shared, "worktrees", w.Name(), "gitdir"), "")
		if other, _ := at(filepath.Dir(dotGit)); dotGit != "" && other.shared == shared && other.Top != c.Top {
			tops = append(tops, other.Top)
		}
	}
	return tops
}

// follow returns the canonical path that a one-line file holds, or "".
func follow(file, prefix string) (string, error) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return "", err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return filepath.EvalSymlinks(path)
}
