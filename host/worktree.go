package host

import "github.com/basisd/basisd/internal/config/folders"

// InWorktree has the workspace work in dir, which is the same place in another git worktree of its repository.
// Its tools, plugins and hooks are still those that its own files declare, so that moving does not change the policy.
// It has no effect on a private copy.
func (b WorkspaceBuilder) InWorktree(dir string) WorkspaceBuilder {
	b.worktree = dir
	return b
}

// workDir returns the folder that tools work in.
func (l *loader) workDir() (string, error) {
	if l.worktree == "" || l.copy != nil {
		return l.home, nil
	}
	return folders.Canonical(l.worktree)
}
