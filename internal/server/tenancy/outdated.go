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

func (s *Service) evictIfOutdated(ctx context.Context, o *OpenSession) (evicted bool) {
	if evicted = s.outdated(ctx, o); evicted {
		s.open.Retire(o.session.ID, o)
	}
	return evicted
}

// outdated finds a workspace whose sandbox shows what has since become a tenant's root, or whose copy another process has deleted.
func (s *Service) outdated(ctx context.Context, o *OpenSession) bool {
	if _, err := os.Stat(o.Root()); errors.Is(err, fs.ErrNotExist) {
		return true
	} else if o.roots.Load().Holds() {
		return false
	}
	now := stamp.Take(s.rootsMark())
	unseen, err := o.session.unseen(ctx)
	if err != nil { // it is asked again in a moment
		return false
	}
	box := sandbox.New(s.Sandbox.Kind, s.Sandbox.Network, s.Sandbox.Expose, o.hidden)
	shown := func(root string) bool {
		_, err := box.Stat(root)
		return !slices.Contains(o.hidden, root) && !errors.Is(err, sandbox.ErrOutside)
	}
	if slices.ContainsFunc(unseen, shown) {
		return true
	}
	o.roots.Store(&now)
	return false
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
			s.evictIfOutdated(s.life, o)
		}
	}
}
