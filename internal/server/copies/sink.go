package copies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/text/plain"
)

const (
	maxSkipped = 100
	chunk      = 128 << 10
	backlog    = 64 // steps that a tree may be behind
)

// sink takes a source's entries, depth first, holds them to the caps, and writes them to each tree.
// The source is read once, so the trees are equal even if it changes.
type sink struct {
	Report
	Options
	ctx      context.Context
	fail     context.CancelCauseFunc
	name     string // the source's, for messages
	folders  int
	reported time.Time
	queues   []chan step
	writers  sync.WaitGroup
}

// newSink gives each tree a goroutine, since making files is most of a copy's time.
func newSink(ctx context.Context, name string, o Options, dirs []string) *sink {
	s := &sink{Options: o, name: name}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	for _, dir := range dirs {
		queue := make(chan step, backlog)
		s.queues = append(s.queues, queue)
		s.writers.Go(func() {
			if err := writeTree(dir, queue); err != nil {
				s.fail(s.explain(err))
			}
		})
	}
	return s
}

func (s *sink) explain(err error) error {
	if errors.Is(err, fs.ErrExist) || errors.Is(err, errBadName) || errors.Is(err, unix.ENAMETOOLONG) {
		return refuse("%s has an entry that this file system cannot hold: %v", s.name, err)
	}
	return fmt.Errorf("cannot copy %s: %w", s.name, err)
}

// close waits for the trees to be written.
func (s *sink) close() error {
	defer s.fail(nil)
	for _, queue := range s.queues {
		close(queue)
	}
	s.writers.Wait()
	return context.Cause(s.ctx)
}

func (s *sink) send(st step) error {
	switch {
	case s.Bytes > s.MaxBytes:
		return s.tooLarge()
	case s.Files > s.MaxFiles:
		return s.tooMany("files")
	case s.folders > s.MaxFiles:
		return s.tooMany("folders")
	case len(st.path) > maxPath:
		return refuse("%s has a path over %d bytes long, %s: shorten it", s.name, maxPath, plain.Cut(st.path, 80))
	}
	for _, queue := range s.queues {
		select {
		case queue <- st:
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	if s.OnProgress != nil && time.Since(s.reported) >= 100*time.Millisecond {
		s.reported = time.Now()
		s.OnProgress(s.Files, s.Bytes)
	}
	return context.Cause(s.ctx)
}

func (s *sink) tooLarge() error {
	return refuse("%s is larger than the limit of %.6g MiB: copy less, or raise BASIS_WORKSPACE_MAX_MB",
		s.name, float64(s.MaxBytes)/(1<<20))
}

func (s *sink) tooMany(what string) error {
	return refuse("%s has more than the limit of %d %s: copy less, or raise BASIS_WORKSPACE_MAX_FILES", s.name, s.MaxFiles, what)
}

func (s *sink) skip(path string) {
	if len(s.Skipped) < maxSkipped {
		s.Skipped = append(s.Skipped, strings.Clone(path))
	}
}

// Folder lets the copy's new owner read what the group or others could.
func (s *sink) Folder(path string, mode fs.FileMode) error {
	s.folders++
	return s.send(step{form: isFolder, path: path, mode: mode.Perm() | 0o500})
}

func (s *sink) Link(path, target string) error {
	s.Files++
	s.Bytes += int64(len(target))
	return s.send(step{form: isLink, path: path, data: []byte(target)})
}

// File refuses by the stated size before it reads, and counts what it reads, since a file may grow.
func (s *sink) File(path string, mode fs.FileMode, size int64, r io.Reader) error {
	if size > s.MaxBytes-s.Bytes {
		return s.tooLarge()
	}
	s.Files++
	for room := min(size+1, chunk); ; room = chunk {
		data := make([]byte, room)
		n, err := io.ReadFull(r, data)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return cmp.Or(context.Cause(s.ctx), unreadable(path, err))
		}
		s.Bytes += int64(n)
		more := err == nil
		if err := s.send(step{form: isFile, path: path, mode: mode.Perm() | 0o400, data: data[:n], more: more}); err != nil || !more {
			return err
		}
	}
}
