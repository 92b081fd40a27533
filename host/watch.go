package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/internal/config/stamp"
)

const (
	// watchInterval is how often Watch looks. Files must be the same at two looks before they are read.
	watchInterval = 200 * time.Millisecond
	// A reload that failed is tried again, ever more rarely, since its cause may not lie in the files.
	firstRetry, lastRetry = 2 * time.Second, time.Minute
	// looksPerSecond is how many paths a runtime's workspaces may look at between them, so that a thousand do not fill a processor.
	looksPerSecond = 10_000
)

// Watch reloads the workspace whenever its files, its plugins' programs or the
// further paths change, until ctx ends or the workspace closes. It logs a reload that fails.
func (w *Workspace) Watch(ctx context.Context, paths ...string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.life, cancel)()
	further := stamp.Take(paths...)
	var failure error
	var tried time.Time
	patience := firstRetry
	for pause(ctx, watchInterval) {
		w.mu.Lock()
		seen := w.seen
		w.mu.Unlock()
		turn := w.runtime.looks.ReserveN(time.Now(), min(len(seen)+len(further), looksPerSecond))
		switch {
		case !pause(ctx, turn.Delay()):
			return
		case !seen.Holds() || !further.Holds():
			patience = firstRetry
		case failure != nil && time.Since(tried) > patience:
			patience = min(2*patience, lastRetry)
		default:
			continue
		}
		files, others := seen.Again(), further.Again()
		settled := func() bool { return files.Holds() && others.Holds() }
		if !pause(ctx, watchInterval) || !settled() {
			continue
		}
		if _, err := w.reload(settled); !errors.Is(err, errUnsettled) {
			w.reportReload(err, failure)
			further, failure, tried = others, err, time.Now()
		}
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *Workspace) reportReload(err, before error) {
	switch {
	case errors.Is(err, ErrClosed), err != nil && before != nil && err.Error() == before.Error():
	case err != nil:
		w.runtime.log.Warn(fmt.Sprintf("keeping the last good state of %s: %v", w.root, err))
	case before != nil:
		w.runtime.log.Warn(fmt.Sprintf("the files of %s are mended, and now in effect", w.root))
	default:
		w.runtime.log.Info("reloaded", "workspace", w.root)
	}
}
