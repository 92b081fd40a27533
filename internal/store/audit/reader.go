package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const extension = ".jsonl"

// window is how many calls may wait behind an unfinished one. Past it that
// one loses its place in the order, which keeps the reader's memory bounded.
const window = 4096

// Reader joins a log's lines into calls, in the order of their decisions.
type Reader struct {
	Dir   string
	Since time.Time
	Emit  func(Call) error

	Damaged int // lines that could not be read, as a full disk leaves them

	read       map[string]*progress // by path
	queue      []*line
	unfinished map[string]*line
}

// progress is how much of a file has been read.
type progress struct {
	file   fs.FileInfo
	offset int64
}

type line struct {
	Version int `json:"v"`
	Call
	PID  int    `json:"pid"`
	Host string `json:"host"`

	queued bool
}

// Poll emits the calls that have ended since the last Poll.
func (r *Reader) Poll() error {
	if err := r.readNew(); err != nil {
		return err
	}
	var orphans []*line
	for _, l := range r.unfinished {
		if !l.writerAlive() {
			orphans = append(orphans, l)
		}
	}
	// A writer may have finished its call and exited since we read.
	if err := r.readNew(); err != nil {
		return err
	}
	if err := r.conclude(orphans, Interrupted); err != nil {
		return err
	}
	return r.flush(0)
}

// ReadAll emits every call, those that are still running too.
func (r *Reader) ReadAll() error {
	if err := r.Poll(); err != nil {
		return err
	}
	return r.conclude(slices.Collect(maps.Values(r.unfinished)), Running)
}

// conclude gives an outcome to those of the calls that have none.
func (r *Reader) conclude(lines []*line, outcome string) error {
	slices.SortFunc(lines, func(a, b *line) int { return a.Time.Compare(b.Time) })
	for _, l := range lines {
		if err := r.finish(l.ID, Ending{Outcome: outcome}); err != nil {
			return err
		}
	}
	return nil
}

var started = time.Now()

// writerAlive doubts a process id after a day, since ids are reused. Of another machine's it knows nothing, and allows an hour.
func (l *line) writerAlive() bool {
	if l.Host != "" && l.Host != hostName() {
		return time.Since(l.Time) < time.Hour
	}
	if l.PID == os.Getpid() && l.Time.Before(started) { // in a container, each start has the same id
		return false
	}
	return l.PID > 0 && time.Since(l.Time) < 24*time.Hour && !errors.Is(syscall.Kill(l.PID, 0), syscall.ESRCH)
}

func (r *Reader) readNew() error {
	if r.read == nil {
		r.read, r.unfinished = map[string]*progress{}, map[string]*line{}
	}
	days, err := listDays(r.Dir)
	for _, day := range days {
		if err == nil && day >= r.Since.UTC().Format(time.DateOnly) {
			err = r.readDay(filepath.Join(r.Dir, day+extension))
		}
	}
	return err
}

func (r *Reader) readDay(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	read := r.read[path]
	if read == nil || !os.SameFile(info, read.file) || info.Size() < read.offset { // the day may have been started again
		read = &progress{file: info}
		r.read[path] = read
	}
	if _, err := f.Seek(read.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(f); ; {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // a last line with no end may still be on its way
		} else if err != nil {
			return err
		}
		read.offset += int64(len(text))
		if err := r.add(path, text); err != nil {
			return err
		}
	}
}

func (r *Reader) add(path string, text []byte) error {
	l := r.decode(text)
	switch {
	case l == nil:
		return nil
	case l.Version != version:
		return errVersion(path, l.Version)
	case l.Decision == "":
		return r.finish(l.ID, l.Ending)
	case l.Time.Before(r.Since):
		return nil
	case l.Outcome == "":
		r.unfinished[l.ID] = l
	}
	l.queued, r.queue = true, append(r.queue, l)
	return r.flush(window)
}

// decode reads a line. After a torn write, the next record is glued to its remains, and is found there.
func (r *Reader) decode(text []byte) *line {
	for first := true; ; first = false {
		var l line
		if json.Unmarshal(text, &l) == nil && l.Version > 0 {
			return &l
		}
		if first {
			r.Damaged++
		}
		next := bytes.Index(text[1:], []byte(`{"v":`))
		if next < 0 {
			return nil
		}
		text = text[1+next:]
	}
}

func (r *Reader) finish(id string, e Ending) error {
	l := r.unfinished[id]
	if l == nil {
		return nil
	}
	delete(r.unfinished, id)
	l.end(e)
	if l.queued {
		return r.flush(window)
	}
	return r.Emit(l.call())
}

// flush emits the finished calls at the head of the queue, and sets an unfinished one aside if more than limit wait.
func (r *Reader) flush(limit int) error {
	for len(r.queue) > 0 && (r.queue[0].Outcome != "" || len(r.queue) > limit) {
		l := r.queue[0]
		l.queued, r.queue = false, r.queue[1:]
		if l.Outcome == "" {
			continue
		}
		if err := r.Emit(l.call()); err != nil {
			return err
		}
	}
	return nil
}

func (l *line) end(e Ending) {
	e.Steps, e.DecidedBy, e.Reason = append(l.Steps, e.Steps...), cmp.Or(e.DecidedBy, l.DecidedBy), cmp.Or(e.Reason, l.Reason)
	l.Ending = e
}

func (l *line) call() Call {
	if l.Steps == nil {
		l.Steps = []Step{}
	}
	return l.Call
}

func errVersion(path string, version int) error {
	return fmt.Errorf("%s has a record of version %d, which this basisd cannot read: update it", path, version)
}

// listDays returns the dates that have a file, oldest first.
func listDays(dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var days []string
	for _, f := range files {
		day, ok := strings.CutSuffix(f.Name(), extension)
		if _, err := time.Parse(time.DateOnly, day); ok && err == nil {
			days = append(days, day)
		}
	}
	return days, err
}
