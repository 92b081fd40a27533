package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/basisd/basisd/internal/stamp"
)

// watchInterval is how often Watch looks. Files must be the same at two looks before they are read.
const watchInterval = 200 * time.Millisecond

// Watch reloads the workspace whenever its files, its plugins' programs or the
// further paths change, until ctx ends or the workspace closes. It logs a reload that fails.
func (w *Workspace) Watch(ctx context.Context, paths ...string) {
	ticks := time.NewTicker(watchInterval)
	defer ticks.Stop()
	extra, failing := stamp.Take(paths...), false
	for last := stamp.Set(nil); ; {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		case <-w.life.Done():
			return
		}
		w.mu.Lock()
		seen := maps.Clone(w.seen)
		w.mu.Unlock()
		maps.Copy(seen, extra)
		now := seen.Again()
		if settled := now.Equal(last); !settled || now.Equal(seen) {
			last = now
			continue
		}

		_, err := w.reload(func() bool { return now.Again().Equal(now) })
		if errors.Is(err, errUnsettled) {
			continue
		}
		for path := range extra {
			extra[path] = now[path]
		}
		w.reportReload(err, failing)
		failing = err != nil
	}
}

func (w *Workspace) reportReload(err error, wasFailing bool) {
	switch {
	case errors.Is(err, ErrClosed):
	case err != nil:
		w.runtime.log.Warn(fmt.Sprintf("keeping the last good state of %s: %v", w.root, err))
	case wasFailing:
		w.runtime.log.Warn(fmt.Sprintf("the files of %s are mended, and now in effect", w.root))
	default:
		w.runtime.log.Info("reloaded", "workspace", w.root)
	}
}
