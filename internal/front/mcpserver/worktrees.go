package mcpserver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/tools/bridge"
)

const severalWorktrees = "the repository has other worktrees, and it cannot tell which one you are working in"

// worktrees are the workspace's doubles in the repository's other checkouts, each opened when an agent first calls from it.
type worktrees struct {
	home     *host.Workspace
	checkout repo.Checkout // home's
	open     func(dir string) (*host.Workspace, error)

	mu     sync.Mutex
	opened map[string]visit // by the checkout's top; nil once closed
}

type visit struct {
	*host.Workspace
	dotGit os.FileInfo // tells the worktree from a later one at the same path
}

// choose returns the workspace for a call from dir and, if that may not be where its caller works, why.
// An agent that does not move can still work in another worktree, by naming it in each command.
func (t *worktrees) choose(ctx context.Context, tool, dir string, moves bool) (_ *host.Workspace, doubt string) {
	t.closeRemoved()
	others := t.checkout.Others()
	if len(others) == 0 {
		return t.home, ""
	}
	switch top := holder(append(others, t.checkout.Top), dir); {
	case top == "", top == t.checkout.Top && !moves:
		return t.home, severalWorktrees
	case top == t.checkout.Top:
		return t.home, ""
	case strings.HasPrefix(tool, bridge.NamePrefix): // a second one would lack the first one's state, such as a browser's pages
		return t.home, "an MCP server does not follow you into " + top
	default:
		w, err := t.enter(top)
		if err != nil {
			return t.home, fmt.Sprintf("it cannot work in %s: %v", top, err)
		} else if !offers(ctx, w, tool) {
			return t.home, "the tool's plugin does not start in " + top
		}
		return w, ""
	}
}

// holder returns the innermost of the folders that holds dir, or "".
func holder(tops []string, dir string) (found string) {
	if !filepath.IsAbs(dir) {
		return ""
	}
	dir, _ = folders.Canonical(dir)
	for _, top := range tops {
		if dir != "" && len(top) > len(found) && folders.Holds(top, dir) {
			found = top
		}
	}
	return found
}

// offers waits for plugins only if the tool is not there without them.
func offers(ctx context.Context, w *host.Workspace, tool string) bool {
	now, cancel := context.WithCancel(ctx)
	cancel()
	named := func(t host.ToolInfo) bool { return t.Name == tool }
	return slices.ContainsFunc(w.Tools(now), named) || slices.ContainsFunc(w.Tools(ctx), named)
}

func (t *worktrees) enter(top string) (*host.Workspace, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened == nil {
		return nil, host.ErrClosed
	} else if v, ok := t.opened[top]; ok {
		return v.Workspace, nil
	}
	inside, _ := filepath.Rel(t.checkout.Top, t.home.Root())
	dir := filepath.Join(top, inside)
	if resolved, _ := folders.Canonical(dir); resolved != dir { // a link could lead out of the repository
		return nil, fmt.Errorf("it has no folder %s", inside)
	}
	dotGit, err := os.Lstat(filepath.Join(top, ".git"))
	if err != nil {
		return nil, err
	}
	w, err := t.open(dir)
	if err == nil {
		t.opened[top] = visit{w, dotGit}
	}
	return w, err
}

// closeRemoved stops the plugins of worktrees that have gone.
func (t *worktrees) closeRemoved() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for top, v := range t.opened {
		now, err := os.Lstat(filepath.Join(top, ".git"))
		if err != nil || !now.IsDir() && !now.ModTime().Equal(v.dotGit.ModTime()) {
			_ = v.Close()
			delete(t.opened, top)
		}
	}
}

func (t *worktrees) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, v := range t.opened {
		_ = v.Close()
	}
	t.opened = nil
}
