package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrCursor is a cursor that Latest did not give.
var ErrCursor = errors.New("not a cursor")

// Lateness is how long after it began a call may be written to the log: an approval can take five minutes, and hooks come before it.
const Lateness = 10 * time.Minute

// Query chooses calls. An empty field chooses all.
type Query struct {
	ID, Session, Tool, Outcome string
	Since                      time.Time
	Only                       func(Call) bool

	Cursor string
	Limit  int
}

func (q Query) chooses(c Call) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	return is(q.ID, c.ID) && is(q.Session, c.Session) && is(q.Tool, c.Tool) && is(q.Outcome, c.Outcome) &&
		!c.Time.Before(q.Since) && (q.Only == nil || q.Only(c))
}

// found is a call, with the cursors on either side of it.
type found struct {
	Call
	cursor string // of those before it
	from   string // of it and those
}

// back yields the calls that q chooses, the newest first.
func back(ctx context.Context, dir string, q Query) iter.Seq2[found, error] {
	return func(yield func(found, error) bool) {
		lastDay, end := "9999-12-31", int64(math.MaxInt64)
		if q.Cursor != "" {
			day, offset, _ := strings.Cut(q.Cursor, ".")
			_, badDay := time.Parse(time.DateOnly, day)
			n, err := strconv.ParseInt(offset, 10, 64)
			if lastDay, end = day, n; err != nil || badDay != nil || end < 0 {
				yield(found{}, ErrCursor)
				return
			}
		}
		days, err := Days(dir)
		more := true
		for _, day := range slices.Backward(days) {
			if err != nil || !more || day > lastDay || day < q.Since.UTC().Format(time.DateOnly) {
				continue
			}
			if day < lastDay {
				end = math.MaxInt64
			}
			err = readBack(ctx, filepath.Join(dir, day+extension), end, q, func(c Call, start, end int64) bool {
				more = !q.chooses(c) || yield(found{c, fmt.Sprint(day, ".", start), fmt.Sprint(day, ".", end)}, nil)
				return more
			})
		}
		if err != nil && more {
			yield(found{}, err)
		}
	}
}

// sampled is how many lines without the wanted id may pass before one is decoded for its time.
const sampled = 256

// readBack yields the calls of one day whose decisions come before end, the last first, until they are too old for q.
func readBack(ctx context.Context, path string, end int64, q Query, yield func(c Call, start, end int64) bool) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // retention has just taken it
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if before := []byte{0}; end != math.MaxInt64 && end > 0 {
		// From the middle of a line, an input could pass for a record.
		if _, _ = f.ReadAt(before, end-1); before[0] != '\n' {
			return ErrCursor
		}
	}
	end = min(end, info.Size())
	endings := endings{later: bufio.NewReader(io.NewSectionReader(f, end, math.MaxInt64-end)), seen: map[string]Ending{}}
	mark, passed := []byte(q.ID), 0
	return eachLineBefore(f, end, func(text []byte, offset int64) (more bool, err error) {
		wanted := bytes.Contains(text, mark)
		if passed++; !wanted && passed < sampled || !bytes.HasSuffix(text, []byte("\n")) { // one with no end may still be on its way
			return true, ctx.Err()
		}
		l := Decode(text)
		switch {
		case l == nil:
		case l.Version != version:
			return false, l.Known()
		case l.Decision == "" || l.Waiting:
			endings.seen[l.ID] = l.Ending
		case l.Time.Add(time.Duration(l.DurationMS)*time.Millisecond + Lateness).Before(q.Since):
			return false, nil // it was written before Since, and so was every line above it
		case !wanted:
			passed = 0
		default:
			if l.Outcome == "" {
				l.Add(&Record{Entry: Entry{Call: Call{Ending: endings.of(l)}}})
			}
			return yield(l.Shown(false), offset, offset+int64(len(text))), ctx.Err()
		}
		return true, nil
	})
}

// endings finds a call's second line. That is behind a backward reader, or else on a page that came before.
type endings struct {
	seen  map[string]Ending
	later *bufio.Reader
}

func (e *endings) of(l *Record) Ending {
	for {
		if ending, ok := e.seen[l.ID]; ok {
			delete(e.seen, l.ID)
			return ending
		}
		text, err := e.later.ReadBytes('\n')
		if err != nil && l.WriterAlive() {
			return Ending{Outcome: Running}
		} else if err != nil {
			return Ending{Outcome: Interrupted}
		}
		if next := Decode(text); next != nil && next.Decision == "" {
			e.seen[next.ID] = next.Ending
		}
	}
}

// eachLineBefore calls fn with the lines of f before end, the last first.
func eachLineBefore(f *os.File, end int64, fn func(text []byte, offset int64) (more bool, err error)) error {
	var held []byte // the bytes from start up to the line last given
	for start := end; start > 0 || len(held) > 0; {
		cut := bytes.LastIndexByte(bytes.TrimSuffix(held, []byte("\n")), '\n') + 1
		if cut == 0 && start > 0 {
			block := make([]byte, min(start, int64(max(len(held), 64<<10))))
			start -= int64(len(block))
			if _, err := f.ReadAt(block, start); err != nil {
				return err
			}
			held = append(block, held...)
			continue
		}
		if more, err := fn(held[cut:], start+int64(cut)); !more || err != nil {
			return err
		}
		held = held[:cut]
	}
	return nil
}
