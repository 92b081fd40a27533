package tenancy

import (
	"context"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/stamp"
)

const (
	watchInterval = 250 * time.Millisecond
	firstRetry    = 2 * time.Second
)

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
	for _, d := range s.openDesks() {
		go d.reload()
	}
}

// reload goes on trying until it succeeds or a later edit takes over, since a failure's cause may not lie in the files.
func (d *Desk) reload() {
	edit := d.edits.Add(1)
	hurried, cancel := context.WithCancel(d.life)
	cancel() // no session's guard waits for another's plugin to start
	if <-d.opened; d.err != nil {
		return
	}
	for pause := firstRetry; d.life.Err() == nil && d.edits.Load() == edit; pause = min(2*pause, time.Minute) {
		err := d.Reload(hurried)
		if err == nil {
			d.conversation.Store(new(keptConversation)) // the last has the old instructions and bundles
			return
		}
		if pause == firstRetry && d.life.Err() == nil {
			d.service.Log.Warn("a session keeps its last good state", "session", d.session, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-d.life.Done():
		}
	}
}
