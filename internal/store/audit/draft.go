package audit

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// Draft gathers records for another process to append to the log, which it does only if it acts on them.
type Draft struct {
	mu       sync.Mutex
	dir, day string
	lines    []byte
	lists    string // as in a wording
}

type draftKey struct{}

// WithDraft returns a context whose calls are recorded in the draft, and not yet in the log.
func WithDraft(ctx context.Context) (context.Context, *Draft) {
	d := new(Draft)
	return context.WithValue(ctx, draftKey{}, d), d
}

// DraftOf returns the context's draft, or nil.
func DraftOf(ctx context.Context) *Draft {
	d, _ := ctx.Value(draftKey{}).(*Draft)
	return d
}

// Lines returns the records so far, and the file that they belong in.
func (d *Draft) Lines() (file string, lines []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return dayPath(d.dir, d.day, extension), d.lines
}

// Written says that the other process has appended the lines. It does for them what a Writer does after each of its own.
func (d *Draft) Written() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.lines) == 0 {
		return
	}
	if f, err := openDay(d.dir, d.day, 0); err == nil {
		defer f.close()
		if f.readOn() == nil && !f.pin() {
			f.pinEnd()
		}
		f.noteListed(d.lists)
	}
}

// dayFor keeps a draft's records in one day's file, though midnight falls between them. The draft may be nil.
func (d *Draft) dayFor(at time.Time) string {
	if d == nil {
		return dayOf(at)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(d.day, dayOf(at))
}

func (d *Draft) add(f *dayFile, line []byte, lists string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dir, d.day, d.lines, d.lists = f.dir, f.day, append(d.lines, line...), cmp.Or(lists, d.lists)
}
