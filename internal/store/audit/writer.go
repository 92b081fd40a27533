package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Writer appends to the log in a folder. Each line is one write to a file
// opened for appending, which is what keeps many processes' lines whole.
type Writer struct {
	dir  string
	keep time.Duration

	mu     sync.Mutex
	day    string
	file   *os.File
	opened fs.FileInfo // of file
	parent fs.FileInfo // of the folder that first held dir
}

// Dir returns the log's folder within a data folder.
func Dir(dataDir string) string { return filepath.Join(dataDir, "audit") }

// NewWriter returns a Writer that deletes days older than keep; zero means as
// last set for this folder, or else 90 days. It makes nothing until the first call.
func NewWriter(dir string, keep time.Duration) *Writer {
	parent, _ := os.Stat(filepath.Dir(dir))
	return &Writer{dir: dir, keep: keep, parent: parent}
}

var userName = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
})

var hostName = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return name
})

// Begin records a decision. If the call has an Outcome, that is its whole record.
func (w *Writer) Begin(c Call) error { return w.BeginIn(nil, c) }

// BeginIn is Begin, but leaves the record in a draft if it is given one.
func (w *Writer) BeginIn(draft *Draft, c Call) error {
	c.User, c.Time = userName(), c.Time.UTC()
	c.clip()
	err := w.append(draft, c.Time, struct {
		Version int `json:"v"`
		Call
		PID  int    `json:"pid"` // tells a call that is still running from one whose process died
		Host string `json:"host"`
	}{version, c, os.Getpid(), hostName()})
	if errors.Is(err, errDeleted) && c.Tenant != "" {
		return errors.New("the tenant has been deleted, and its log with it")
	}
	return err
}

var errDeleted = errors.New("has been deleted, and the log with it: restart basisd to begin a new log there")

// End records the outcome of a call that Begin was given.
func (w *Writer) End(id string, began time.Time, e Ending) error {
	e.clip()
	err := w.append(nil, began, struct {
		Version int    `json:"v"`
		ID      string `json:"id"`
		Ending
	}{version, id, e})
	if errors.Is(err, errDeleted) { // the call's first line is gone too, so there is nothing to do about it
		return errors.New("the log has been deleted since the call began")
	}
	return err
}

func (w *Writer) append(draft *Draft, at time.Time, record any) error {
	line, err := rawjson.Line(record)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if day := at.UTC().Format(time.DateOnly); day != w.day || w.displaced() {
		if err := w.open(day); err != nil {
			return err
		}
	}
	if draft != nil {
		draft.add(w.file.Name(), line)
		return nil
	}
	// Not File.Write: it would finish a short write with a second one, after some other process's line.
	n, err := syscall.Write(int(w.file.Fd()), line)
	if err == nil && n < len(line) {
		err = syscall.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", w.file.Name(), err)
	}
	return nil
}

// displaced reports whether the open file has been renamed or removed, so that no reader would find what we add.
func (w *Writer) displaced() bool {
	named, err := os.Stat(w.file.Name())
	return err != nil || !os.SameFile(named, w.opened)
}

// makeDir makes the log's folder again only within the folder that first held it. If that has been deleted, so has
// the log's owner, such as a tenant, and a new folder of the same name is someone else's.
func (w *Writer) makeDir() (err error) {
	parent := filepath.Dir(w.dir)
	if w.parent == nil {
		if err = os.MkdirAll(w.dir, 0o700); err == nil {
			w.parent, err = os.Stat(parent)
		}
		return err
	}
	if now, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, w.parent) {
		return fmt.Errorf("%s %w", parent, errDeleted)
	} else if err != nil {
		return err
	}
	if err = os.Mkdir(w.dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// open keeps the old file until it has a new one. That keeps a deleted parent's inode number from going to a new folder.
func (w *Writer) open(day string) error {
	if err := w.makeDir(); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(w.dir, day+extension), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	opened, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	w.closeFile()
	w.file, w.opened, w.day = file, opened, day

	keep, known := w.retention()
	days, _ := listDays(w.dir)
	oldest := time.Now().Add(-keep).UTC().Format(time.DateOnly)
	for _, old := range days {
		if known && old < oldest && old != day {
			_ = os.Remove(filepath.Join(w.dir, old+extension))
		}
	}
	return nil
}

// retention is kept beside the log, or one process started without the setting would delete what the others keep.
// A setting that cannot be read may be any length.
func (w *Writer) retention() (keep time.Duration, known bool) {
	path := filepath.Join(w.dir, "retention")
	text, unread := os.ReadFile(path)
	stored, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	switch {
	case w.keep > 0 && w.keep != stored:
		temporary := path + strconv.Itoa(os.Getpid())
		if os.WriteFile(temporary, []byte(w.keep.String()+"\n"), 0o600) != nil || os.Rename(temporary, path) != nil {
			_ = os.Remove(temporary)
		}
		return w.keep, true
	case errors.Is(unread, fs.ErrNotExist):
		return 90 * 24 * time.Hour, true
	}
	return stored, stored > 0
}

func (w *Writer) closeFile() {
	_ = w.file.Close()
	w.file, w.day = nil, ""
}

// Close closes the open file. A later record opens it again.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeFile()
}
