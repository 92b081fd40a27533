package trust

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/basisd/basisd/internal/folders"
)

// GitRoot returns the nearest folder at or above dir that has a .git, or "".
func GitRoot(dir string) (string, error) {
	for ; ; dir = filepath.Dir(dir) {
		switch _, err := os.Lstat(filepath.Join(dir, ".git")); {
		case err == nil:
			return dir, nil
		case folders.Unanswered(err):
			return "", err
		case dir == filepath.Dir(dir):
			return "", nil
		}
	}
}

// identify names a workspace so that its copies in a repository's worktrees
// are one. It reads git's files rather than run git, which obeys the repository's config.
func identify(root string) (string, error) {
	top, err := GitRoot(root)
	if top == "" {
		return root, err
	}
	gitDir, err := follow(filepath.Join(top, ".git"), "gitdir:")
	back := ""
	if filepath.Base(filepath.Dir(gitDir)) == "worktrees" {
		back, err = follow(filepath.Join(gitDir, "gitdir"), "")
	}
	if folders.Unanswered(err) {
		return "", err
	}
	// Any folder can point at a repository; only a real worktree is pointed back at.
	if back != filepath.Join(top, ".git") {
		return root, nil
	}
	common := filepath.Dir(filepath.Dir(gitDir))
	if filepath.Base(common) == ".git" {
		common = filepath.Dir(common)
	}
	inside, _ := filepath.Rel(top, root)
	return filepath.Join(common, inside), nil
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
