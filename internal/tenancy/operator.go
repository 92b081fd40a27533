package tenancy

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/copies"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/sandbox"
	"github.com/basisd/basisd/internal/stamp"
)

const watchInterval = 250 * time.Millisecond

// operatorFiles stamps the files that every session obeys.
func (s *Service) operatorFiles() stamp.Set {
	paths := conf.Spellings(folders.System, "hooks")
	for _, name := range []string{"hooks", "tools", "plugins", "mcp"} {
		paths = append(paths, conf.Spellings(s.ConfigDir, name)...)
	}
	return stamp.Take(paths...)
}

// followOperator brings an edit to those files to the sessions that are open. One watcher serves them all: their own files never change.
func (s *Service) followOperator(applied stamp.Set) {
	for last := applied; ; {
		select {
		case <-s.life.Done():
			return
		case <-time.After(watchInterval):
		}
		now := applied.Again()
		if settled := now.Equal(last); settled && !now.Equal(applied) {
			applied = now
			s.reloadAll()
		}
		last = now
	}
}

func (s *Service) reloadAll() {
	s.mu.Lock()
	benches := slices.Collect(maps.Values(s.benches))
	s.mu.Unlock()
	hurried, cancel := context.WithCancel(s.life)
	cancel() // no session's guard waits for another's plugin to start
	for _, b := range benches {
		go func() {
			if <-b.opened; b.err != nil {
				return
			}
			if err := b.Reload(hurried); err != nil && b.life.Err() == nil {
				s.Log.Warn("a session keeps its last good state", "session", b.session, "error", err)
			}
		}()
	}
}

// unseen lists what a session's programs must not see, even if it lies among the system's or a toolchain's files.
func (n *Session) unseen(ctx context.Context) ([]string, error) {
	tenants, err := n.service.Tenants(ctx, Operator)
	var sources []string
	for _, t := range tenants {
		sources = append(sources, t.Roots...)
	}
	if n.Kind == string(copies.Path) {
		sources = append(sources, n.Workspace)
	}
	home, _ := os.UserHomeDir()
	// Those hold the toolchains, and a sandbox shows nothing else of a home.
	sources = slices.DeleteFunc(sources, func(dir string) bool { return sandbox.Holds(dir, "/usr/bin") || sandbox.Holds(dir, home) })
	return append(sources, n.service.DataDir), err
}
