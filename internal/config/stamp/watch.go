package stamp

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

const (
	// interval is how often a Watcher looks. Files must be the same at two looks before they are read.
	interval = 200 * time.Millisecond
	// A reload that failed is tried again, ever more rarely, since its cause may not lie in the files.
	firstRetry, lastRetry = 2 * time.Second, time.Minute
)

// ErrUnsettled is what a reload returns if the files were written to as it read them.
var ErrUnsettled = errors.New("the files were written to as they were read")

// Watcher reloads something whenever its files have changed and settled.
type Watcher struct {
	Seen   func() []Set                    // the files, as they were when last read
	Looks  *rate.Limiter                   // bounds the looks at paths, between all who share it; may be nil
	Reload func(settled func() bool) error // settled says whether the files are still as they were before it
}

// Run watches until ctx ends.
func (w Watcher) Run(ctx context.Context) {
	var failure error
	var tried time.Time
	for retry := firstRetry; pause(ctx, interval); {
		seen, paths := w.Seen(), 0
		for _, set := range seen {
			paths += len(set)
		}
		switch {
		case w.Looks != nil && w.Looks.WaitN(ctx, min(paths, w.Looks.Burst())) != nil:
			continue
		case !hold(seen):
			retry = firstRetry
		case failure != nil && time.Since(tried) > retry:
			retry = min(2*retry, lastRetry)
		default:
			continue
		}
		for i, set := range seen {
			seen[i] = set.Again()
		}
		if settled := func() bool { return hold(seen) }; pause(ctx, interval) && settled() {
			if err := w.Reload(settled); !errors.Is(err, ErrUnsettled) {
				failure, tried = err, time.Now()
			}
		}
	}
}

func hold(sets []Set) bool { return !slices.ContainsFunc(sets, func(s Set) bool { return !s.Holds() }) }

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Retry calls try as rarely as a Watcher would after a failure, until it succeeds or ctx ends.
func Retry(ctx context.Context, try func() (done bool)) {
	for wait := firstRetry; pause(ctx, wait) && !try(); {
		wait = min(2*wait, lastRetry)
	}
}
