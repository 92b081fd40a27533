package walk

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
)

// Visitor is given a regular file's path, and a way to open it that is good until it returns.
// It returns false if no file later in path order is wanted.
type Visitor func(path string, open func() (*File, error)) (more bool)

// Files visits each regular file at or below start once. Each visitor has a
// goroutine, which also takes its share of reading folders. They always take
// the earliest path known, so stopping wastes little. Unlike List, Files
// enters dist and build. It skips folders below start that it cannot read.
func Files(ctx context.Context, root *os.Root, start string, visitors ...Visitor) error {
	top, err := locate(root, start)
	if err != nil {
		return err
	}
	q := &queue{}
	q.changed.L = &q.mu
	if top.kind.IsDir() {
		err = q.expand(top)
	} else {
		q.push(top.parent, []entry{top})
	}
	top.parent.release()
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	for _, visit := range visitors {
		workers.Go(func() { q.work(ctx, visit) })
	}
	workers.Wait()
	return ctx.Err()
}

// queue is what has been seen and not yet visited. Each entry holds its folder open.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	pending []entry // in reverse path order, so that the next is the last
	reading int     // folders taken, whose entries are still to come
	last    string  // if set, no later path is wanted
}

func (q *queue) work(ctx context.Context, visit Visitor) {
	var e entry
	open := func() (*File, error) { return openFile(e.parent.fd, e.name) }
	for q.take(&e) {
		switch {
		case ctx.Err() != nil:
		case e.kind.IsDir() && !slices.Contains(installed, e.name):
			_ = q.expand(e)
		case e.kind.IsRegular() && !visit(e.path, open):
			q.stopAfter(e.path)
		}
		q.finish(e)
	}
}

// take waits for the next entry, and reports false at the end of the walk.
func (q *queue) take(e *entry) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.pending) > 0 || q.reading > 0 {
		if len(q.pending) == 0 {
			q.changed.Wait()
			continue
		}
		*e, q.pending = q.pending[len(q.pending)-1], q.pending[:len(q.pending)-1]
		if q.last != "" && e.path > q.last {
			e.parent.release()
			continue
		}
		if e.kind.IsDir() {
			q.reading++
		}
		return true
	}
	return false
}

func (q *queue) finish(e entry) {
	e.parent.release()
	if e.kind.IsDir() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.reading--
		q.changed.Broadcast()
	}
}

func (q *queue) expand(e entry) error {
	dir, entries, err := e.read()
	if err != nil {
		return err
	}
	defer dir.release()
	q.push(dir, entries)
	return nil
}

// push adds one folder's entries. No pending path lies between two of them, so they go in as a block.
func (q *queue) push(dir *folder, entries []entry) {
	dir.users.Add(int64(len(entries)))
	slices.Reverse(entries)
	q.mu.Lock()
	defer q.mu.Unlock()
	at, _ := slices.BinarySearchFunc(q.pending, dir.path, func(e entry, path string) int { return strings.Compare(path, e.path) })
	q.pending = slices.Insert(q.pending, at, entries...)
}

func (q *queue) stopAfter(path string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.last == "" || path < q.last {
		q.last = path
	}
}
