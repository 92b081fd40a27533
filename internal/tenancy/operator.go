package tenancy

import (
	"context"
	"time"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/folders"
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
	hurried, cancel := context.WithCancel(s.life)
	cancel() // no session's guard waits for another's plugin to start
	for _, d := range s.openDesks() {
		go func() {
			if <-d.opened; d.err != nil {
				return
			}
			if err := d.Reload(hurried); err != nil && d.life.Err() == nil {
				s.Log.Warn("a session keeps its last good state", "session", d.session, "error", err)
			}
			d.conversation.Store(nil) // it has the old instructions and bundles
		}()
	}
}
