package tenancy

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/tools/kinds"
)

// watchOperator brings edits of the operator's files to the open sessions. One watcher serves them all: their own files never change.
func (s *Service) watchOperator() {
	paths := append(conf.Spellings(folders.System, "hooks"), conf.Spellings(s.ConfigDir, "hooks")...)
	for _, k := range kinds.All {
		paths = append(paths, conf.Spellings(s.ConfigDir, k.File)...)
	}
	applied := stamp.Take(paths...)
	go stamp.Watcher{Seen: func() stamp.Set { return applied }, Reload: func(func() bool) error {
		if !applied.Holds() { // else this is a retry
			applied = applied.Again()
			s.edits.Add(1)
		}
		open := s.open.Values()
		var reloading sync.WaitGroup
		for _, o := range open {
			reloading.Go(func() { s.catchUp(o, true) })
		}
		if reloading.Wait(); slices.ContainsFunc(open, func(o *OpenSession) bool { return o.behind.Load() }) {
			return errors.New("a session is behind")
		}
		return nil
	}}.Run(s.life)
}

// catchUp reloads a session that has yet to see the operator's last edit or, with retry, one that failed to load it.
func (s *Service) catchUp(o *OpenSession, retry bool) {
	edits := s.edits.Load()
	fresh := o.edits.Swap(edits) != edits
	if !fresh && (!retry || !o.behind.Load()) {
		return
	}
	hurried, cancel := context.WithCancel(o.Life)
	cancel() // no session's guard waits for another's plugin to start
	err := o.Reload(hurried)
	if o.behind.Store(err != nil); err == nil {
		o.conversation.Store(new(keptConversation)) // the last has the old instructions and bundles
	} else if fresh && o.Life.Err() == nil {
		s.Log.Warn("a session keeps its last good state", "session", o.id, "error", err)
	}
}
