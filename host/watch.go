package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/basisd/basisd/internal/config/stamp"
)

// looksPerSecond is how many paths a runtime's workspaces may look at between them, so that a thousand do not fill a processor.
const looksPerSecond = 10_000

// Watch reloads the workspace whenever its files, its plugins' programs or the
// further paths change, until ctx ends or the workspace closes. It logs a reload that fails.
func (w *Workspace) Watch(ctx context.Context, paths ...string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.catalog.life, cancel)()
	further, log := stamp.Take(paths...), w.loader.site.Log
	var failure error
	seen := func() []stamp.Set { return []stamp.Set{*w.seen.Load(), further} }
	stamp.Watcher{Seen: seen, Looks: w.loader.runtime.looks, Reload: func(settled func() bool) error {
		now := further.Again()
		_, err := w.reload(settled)
		switch {
		case errors.Is(err, stamp.ErrUnsettled):
			return err
		case errors.Is(err, ErrClosed), err != nil && failure != nil && err.Error() == failure.Error():
		case err != nil:
			log.Warn(fmt.Sprintf("keeping the last good state of %s: %v", w.Root(), err))
		case failure != nil:
			log.Warn(fmt.Sprintf("the files of %s are mended, and now in effect", w.Root()))
		default:
			log.Info("reloaded", "workspace", w.Root())
		}
		further, failure = now, err
		return err
	}}.Run(ctx)
}
