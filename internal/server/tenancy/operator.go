package tenancy

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/tools/kinds"
)

// watchOperator brings edits of the operator's files to the open sessions. One watcher serves them all: their own files never change.
func (s *Service) watchOperator() {
	var paths []string
	for _, dir := range []string{folders.System, s.ConfigDir} {
		paths = slices.Concat(paths, conf.Spellings(dir, "hooks"), conf.Spellings(dir, packages.Manifest))
		paths = append(paths, filepath.Join(dir, packages.Lock))
	}
	for _, k := range kinds.All {
		paths = append(paths, conf.Spellings(s.ConfigDir, k.File)...)
	}
	applied := stamp.Take(paths...)
	_ = s.checkOperator()
	s.warnOfEmptyHooks()
	go stamp.Watcher{Seen: func() []stamp.Set { return []stamp.Set{applied} }, Reload: func(func() bool) error {
		applied = applied.Again()
		s.edits.Add(1)
		_ = s.checkOperator() // so that the last good hooks are known, even with no session open
		for _, o := range s.open.Values() {
			go s.applyEdits(o)
		}
		return nil
	}}.Run(s.life)
}

// warnOfEmptyHooks is for a start, which knows no last good hooks to put in the place of a file that was cut short.
func (s *Service) warnOfEmptyHooks() {
	for _, dir := range []string{folders.System, s.ConfigDir} {
		if f := conf.Find(dir, "hooks", conf.Global); f.Path != "" && f.Root.Get("hooks") == nil {
			s.Log.Warn(f.Path + " is empty, so no hooks of its apply: restore it or, to have none, write `schema: 1` and `hooks: []`")
		}
	}
}

var errOperator = &Error{
	Unavailable, "the server's own configuration has an error", "try again once its operator has mended it: the server's log says where",
}

// checkOperator reads the operator's files, and logs each new fault in them.
func (s *Service) checkOperator() error {
	report, err := s.InspectOperator()
	if err != nil || len(report.Errors) == 0 {
		s.broken.Store(nil)
		return nil
	}
	fault := (&host.ConfigError{Problems: report.Errors}).Error()
	if last := s.broken.Swap(&fault); last == nil || *last != fault {
		s.Log.Error("the server is not ready until its configuration is mended", "error", fault)
	}
	return errOperator
}

// OperatorsFault returns a refusal while the operator's files have an error. It then looks afresh, since not all of them are watched.
func (s *Service) OperatorsFault() error {
	if s.broken.Load() == nil {
		return nil
	}
	return s.checkOperator()
}

// applyEdits reloads a session that has yet to see the operator's last edit.
func (s *Service) applyEdits(o *OpenSession) {
	edits := s.edits.Load()
	if o.edits.Swap(edits) == edits {
		return
	}
	hurried, cancel := context.WithCancel(o.Life)
	cancel() // no session's guard waits for another's plugin to start
	reload := func() error {
		err := o.Reload(hurried)
		if err == nil {
			o.conversation.Store(new(keptConversation)) // the last has the old instructions and bundles
		}
		return err
	}
	if err := reload(); err != nil && o.Life.Err() == nil {
		s.Log.Warn("a session keeps its last good state", "session", o.session.ID, "error", err)
		go stamp.Retry(o.Life, func() bool { return o.edits.Load() != edits || reload() == nil })
	}
}
