// Package search finds the lines of a workspace's files that match a pattern.
//
// The hits are those of package regexp, applied to each line without its ending.
// They come faster: literals that every match must contain pick out candidate
// lines, and a lazily built automaton judges those. Memory does not grow with
// the size of a file or the length of a line.
package search

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/internal/tools/walk"
)

// maxWorkers bounds the memory of one search, and its share of a large machine.
const maxWorkers = 8

// Hit is a line that matches.
type Hit struct {
	Path string `json:"path"`
	Line int    `json:"line"` // from 1
	Text string `json:"text"` // valid UTF-8; an ellipsis marks where a long line was cut
}

// Run returns the first q.MaxHits hits in path order, and whether there are more.
// It skips what walk.Files does, and files that are not text or cannot be read. To start at such a file is an error.
// It also skips the paths that one of hidden reports.
func Run(ctx context.Context, root *os.Root, q Query, hidden ...func(path string) bool) (hits []Hit, truncated bool, err error) {
	p, err := compile(q)
	if err != nil {
		return nil, false, err
	}
	best := &earliest{limit: max(q.MaxHits, 0), hits: []Hit{}}
	visitors := make([]walk.Visitor, min(runtime.GOMAXPROCS(0), maxWorkers))
	var unsearched error // why not, if the start is a file
	for i := range visitors {
		s := newScanner(p, best.limit, func(path string) bool { return ctx.Err() == nil && best.wants(path) })
		visitors[i] = func(path string, open func() (*walk.File, error)) bool {
			if !p.files.selects(path) || slices.ContainsFunc(hidden, func(hides func(string) bool) bool { return hides(path) }) {
				return true
			}
			hits, err := scanFile(s, path, open)
			if path == p.start {
				unsearched = err
			}
			best.add(hits)
			return best.wants(path)
		}
	}
	err = walk.Files(ctx, root, p.start, visitors...)
	if err = cmp.Or(err, unsearched); err != nil {
		return nil, false, err
	}
	return best.hits, best.truncated, nil
}

func scanFile(s *scanner, path string, open func() (*walk.File, error)) ([]Hit, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.scan(path, file)
}

// earliest keeps the first hits in path order, whatever order the files finish in.
type earliest struct {
	mu        sync.RWMutex
	limit     int
	hits      []Hit
	truncated bool
}

// add takes all the hits of one file.
func (e *earliest) add(hits []Hit) {
	if len(hits) == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	at, _ := slices.BinarySearchFunc(e.hits, hits[0].Path, func(h Hit, path string) int { return strings.Compare(h.Path, path) })
	if e.hits = slices.Insert(e.hits, at, hits...); len(e.hits) > e.limit {
		e.hits, e.truncated = e.hits[:e.limit], true
	}
}

// wants reports whether a file at path, or after it, could still change the answer.
func (e *earliest) wants(path string) bool {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return !e.truncated || e.limit > 0 && path < e.hits[e.limit-1].Path
}
