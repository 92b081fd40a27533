package audit

import (
	"context"
	"sync"
)

// Draft gathers records for another process to append to the log, which it does only if it acts on them.
type Draft struct {
	mu    sync.Mutex
	file  string
	lines []byte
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
	return d.file, d.lines
}

func (d *Draft) add(file string, line []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.file, d.lines = file, append(d.lines, line...)
}
