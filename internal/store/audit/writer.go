package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Writer appends to the log in a folder.
type Writer struct {
	dir  string
	keep time.Duration

	mu     sync.Mutex
	open   *dayFile    // nil until the first record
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

// User returns the account that this process's records name.
func User() string { return userName() }

// Begin records a decision. If the call has an Outcome, that is its whole record.
func (w *Writer) Begin(c Call) error { return w.BeginIn(nil, Entry{Call: c}) }

// BeginIn is Begin, but leaves the record in a draft if it is given one. The entry may be one that is Waiting.
func (w *Writer) BeginIn(draft *Draft, e Entry) error {
	e.User, e.Host, e.PID, e.Time = userName(), hostName(), os.Getpid(), e.Time.UTC()
	e.clip()
	err := w.append(draft, e.Time, func(f *dayFile) (record any, lists string) {
		if e.Waiting || len(e.Rules) == 0 || f.hasListed(e.PolicyDigest) {
			e.Rules = nil
		} else {
			lists = e.PolicyDigest
		}
		return e.record(), lists
	})
	if errors.Is(err, errDeleted) && e.Tenant != "" {
		return errors.New("the tenant has been deleted, and its log with it")
	}
	return err
}

var errDeleted = errors.New("has been deleted, and the log with it: restart basisd to begin a new log there")

// End records the outcome of a call that Begin was given.
func (w *Writer) End(id string, began time.Time, e Ending) error {
	e.clip()
	err := w.append(nil, began, just(endingLine{version, id, e}))
	if errors.Is(err, errDeleted) { // the call's first line is gone too, so there is nothing to do about it
		return errors.New("the log has been deleted since the call began")
	}
	return err
}

// Report records what an agent says of a call to its own tool, which BeginIn was given with the same Ref.
func (w *Writer) Report(draft *Draft, ref string, r Report) error {
	now := time.Now().UTC()
	return w.append(draft, now, just(reportLine{version, now, ref, r}))
}

// wording returns what to write in a file, and the digest of the policy whose rules that lists, if it does.
type wording func(*dayFile) (record any, lists string)

func just(record any) wording { return func(*dayFile) (any, string) { return record, "" } }

func (w *Writer) append(draft *Draft, at time.Time, word wording) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	f, err := w.fileFor(draft.dayFor(at))
	if err != nil {
		return err
	}
	record, lists := word(f)
	text, err := rawjson.Marshal(record)
	if err != nil {
		return err
	}
	line := f.link(text)
	if draft != nil {
		draft.add(f, line, lists)
		return nil
	}
	if err = f.write(line); err == nil {
		f.noteListed(lists)
	}
	return err
}

// fileFor returns a day's file, read to its end. It keeps the old file until it has a new one, which keeps
// a deleted parent's inode number from going to a new folder.
func (w *Writer) fileFor(day string) (*dayFile, error) {
	if f := w.open; f != nil && f.day == day {
		// If it has been renamed or removed, no reader would find what we add.
		if named, err := os.Stat(f.file.Name()); err == nil && os.SameFile(named, f.opened) {
			if named.Size() == f.end.Offset {
				return f, nil
			}
			return f, f.catchUp()
		}
	}
	if err := w.makeDir(); err != nil {
		return nil, err
	}
	f, err := openDay(w.dir, day, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	w.open.close()
	w.open = f
	expire(w.dir, w.keep, day)
	return f, f.readOn()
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

// Close closes the open file. A later record opens it again.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open.close()
	w.open = nil
}
