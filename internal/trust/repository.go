package trust

import (
	"os"
	"path/filepath"
	"strings"
)

// GitRoot returns the nearest folder at or above dir that has a .git, or "".
func GitRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// identify names a workspace so that its copies in a repository's worktrees
// are one. It reads git's files rather than run git, which obeys the repository's config.
func identify(root string) string {
	top := GitRoot(root)
	if top == "" {
		return root
	}
	gitDir := follow(filepath.Join(top, ".git"), "gitdir:")
	// Any folder can point at a repository; only a real worktree is pointed back at.
	if filepath.Base(filepath.Dir(gitDir)) != "worktrees" || follow(filepath.Join(gitDir, "gitdir"), "") != filepath.Join(top, ".git") {
		return root
	}
	common := filepath.Dir(filepath.Dir(gitDir))
	if filepath.Base(common) == ".git" {
		common = filepath.Dir(common)
	}
	inside, _ := filepath.Rel(top, root)
	return filepath.Join(common, inside)
}

// follow returns the canonical path that a one-line file holds, or "".
func follow(file, prefix string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	data, _ := os.ReadFile(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}
