package tenancy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/process/sandbox"
)

// rootsMark is a file that is replaced whenever a tenant is given roots, so that every process can tell by one look.
func (s *Service) rootsMark() string { return filepath.Join(s.DataDir, "roots-changed") }

func (s *Service) markRoots(settings Settings) error {
	if len(settings.Roots) == 0 {
		return nil
	}
	return folders.WritePrivate(s.rootsMark(), nil)
}

// evictIfOutdated fails if it cannot tell, and the workspace must then not be used.
func (s *Service) evictIfOutdated(ctx context.Context, o *OpenSession) (evicted bool, err error) {
	why, err := s.outdated(ctx, o)
	if why != "" {
		o.evictedFor.Store(why)
		s.Log.Info("a session's workspace is closed, because "+why, "session", o.session.ID)
		s.open.Retire(o.session.ID, o)
	}
	return why != "", err
}

// whyStopped is for a run that was cancelled. It is empty unless an eviction did that.
func (o *OpenSession) whyStopped() string {
	if why, evicted := o.evictedFor.Load().(string); evicted {
		return "the run was stopped, because " + why
	}
	return ""
}

// outdated finds a workspace whose sandbox shows what has since become a tenant's root, or whose copy another process has deleted.
func (s *Service) outdated(ctx context.Context, o *OpenSession) (why string, err error) {
	if _, err := os.Stat(o.Root()); errors.Is(err, fs.ErrNotExist) {
		return "its copy has been deleted", nil
	} else if o.roots.Load().Holds() {
		return "", nil
	}
	now := stamp.Take(s.rootsMark())
	unseen, err := o.session.unseen(ctx)
	if err != nil {
		return "", err
	}
	box := sandbox.New(s.Sandbox.Kind, s.Sandbox.Network, s.Sandbox.Expose, o.hidden)
	shown := func(root string) bool {
		_, err := box.Stat(root)
		return !slices.Contains(o.hidden, root) && !errors.Is(err, sandbox.ErrOutside)
	}
	if slices.ContainsFunc(unseen, shown) {
		return "the operator has changed what its sandbox may see", nil
	}
	o.roots.Store(&now)
	return "", nil
}

// evictOutdated also reaches the sessions that have a run or a call going, and so make no new request.
func (s *Service) evictOutdated() {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-s.life.Done():
			return
		case <-ticks:
		}
		for _, o := range s.open.Values() {
			_, _ = s.evictIfOutdated(s.life, o) // it is asked again in a moment
		}
	}
}
