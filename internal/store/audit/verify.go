package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/text/plural"
)

// Break is a place where a log is not as it was written.
type Break struct {
	File string
	Line int // zero for the file as a whole
	What string
}

func (b Break) String() string {
	if b.Line == 0 {
		return b.File + ": " + b.What
	}
	return fmt.Sprintf("%s:%d: %s", b.File, b.Line, b.What)
}

// Verification is what Verify found.
type Verification struct {
	Breaks []Break // each day's first, oldest first

	Days, Chained, Unchained, Torn int
	Expired                        string // the last day that retention has deleted, if any
	Head                           Head   // of the last day that has a chain
}

// Verify checks the days from since onwards against their links and heads, and against any heads that were kept elsewhere.
func Verify(ctx context.Context, dir string, since time.Time, kept ...Head) (Verification, error) {
	v, from := verifier{dir: dir, pins: map[string][]pin{}}, dayOf(since)
	days, err := KnownDays(dir)
	if err != nil {
		return Verification{}, err
	}
	for _, day := range days {
		v.pins[day] = nil
	}
	for _, head := range kept {
		v.pins[head.Day], from = append(v.pins[head.Day], pin{head.Position, byCaller}), min(from, head.Day)
	}
	// Newest first, so that each day is read after whatever pins it. It can only have grown since.
	var unlinked []Break
	for day := v.next(); day != "" && day >= from; day = v.next() {
		found, err := v.verifyDay(ctx, day)
		if err != nil {
			return Verification{}, err
		}
		if found.chained {
			v.Breaks, unlinked = append(v.Breaks, unlinked...), nil
		}
		if found.broken != nil {
			v.Breaks = append(v.Breaks, *found.broken)
		} else if found.unlinked != nil {
			unlinked = append(unlinked, *found.unlinked)
		}
	}
	slices.SortFunc(v.Breaks, func(a, b Break) int { return cmp.Compare(a.File, b.File) })
	v.Expired, _ = Expired(dir)
	return v.Verification, nil
}

type verifier struct {
	Verification
	dir  string
	pins map[string][]pin // has a key for each day that is still to be read
}

// pin is a position that a day is said to have had.
type pin struct {
	Position
	by string
}

const (
	byHeadFile = "its head file"
	byNextDay  = "the next day's first record"
	byCaller   = "the head that you gave"
)

func (v *verifier) next() (newest string) {
	for day := range v.pins {
		newest = max(newest, day)
	}
	return newest
}

type findings struct {
	broken   *Break
	unlinked *Break // the first record with no link, which is a break if an earlier day has a chain
	chained  bool
}

func (v *verifier) verifyDay(ctx context.Context, day string) (found findings, _ error) {
	pins := v.pins[day]
	delete(v.pins, day)
	if head, ok := headOf(v.dir, day); ok {
		pins = append(pins, pin{head.Position, byHeadFile})
	}
	var (
		file    = dayPath(v.dir, day, extension)
		checker Checker
		end     Position
		number  int
	)
	for line, err := range Follow(v.dir, day, Cursor{}) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return found, err
		}
		r := Decode(line.Text)
		number, end = number+1, line.End
		if r != nil && r.Known() != nil && (r.Chain == "" || sumIsRight(line.Text[r.Torn:])) {
			return found, fmt.Errorf("%s:%d has %w", file, number, r.Known())
		}
		if err := checker.Check(line, r); err != nil {
			found.broken = cmp.Or(found.broken, &Break{file, number, r.Name() + " " + err.Error()})
		} else if r == nil && found.chained && !mayBeTorn(line.Text) {
			found.broken = cmp.Or(found.broken, &Break{file, number, "a line that is not a record was put in"})
		}
		if v.count(r); r == nil {
			continue
		}
		if r.Chain != "" {
			found.chained = true
		} else if found.unlinked == nil {
			found.unlinked = &Break{file, number, r.Name() + " " + ErrUnlinked.Error()}
		}
		if after, err := ParseHead(r.After); err == nil && after.Day < day {
			v.pins[after.Day] = append(v.pins[after.Day], pin{after.Position, byNextDay})
		}
	}
	if number > 0 {
		v.Days++
	}
	if found.chained && v.Head.Day == "" {
		v.Head = Head{day, end}
	}
	for _, p := range pins {
		if found.broken == nil && p.Position != checker.hashes[p.Offset] {
			found.broken = v.explain(day, p, end, number)
		}
	}
	if head := dayPath(v.dir, day, headExtension); found.chained && len(pins) == 0 && headIsLost(v.dir, day) {
		const what = "the file was removed, emptied or damaged, so the day's last records may have been removed"
		found.broken = cmp.Or(found.broken, &Break{File: head, What: what})
	}
	return found, nil
}

// explain says why a day has no such position, or returns nil if that is retention's doing.
func (v *verifier) explain(day string, p pin, end Position, lines int) *Break {
	file := dayPath(v.dir, day, extension)
	gone := isGone(file)
	expired, _ := Expired(v.dir)
	switch {
	case gone && !mayHaveExpired(v.dir, day):
		return &Break{File: file, What: "the file was removed"}
	case gone && p.by == byCaller:
		return &Break{File: file, What: "the file is gone, perhaps by retention, so " + byCaller + " proves nothing: give a later one"}
	case gone, day <= expired && p.by == byNextDay: // the outcome of a very long call may have begun the day again
		return nil
	case p.Position == end.After(append(unended(v.dir, day, end), '\n')):
		return &Break{file, lines + 1, "the last line has no newline, but is otherwise as it was written"}
	case p.Offset > end.Offset:
		missing := plural.Count(int(p.Offset-end.Offset), "byte")
		return &Break{file, lines, "records were removed from the end: it is " + missing + " short of " + p.by}
	}
	return &Break{File: file, What: fmt.Sprintf("its first %d bytes do not match %s: a line was changed, cut or put in", p.Offset, p.by)}
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (v *Verification) count(r *Record) {
	if r == nil || r.Torn > 0 {
		v.Torn++
	}
	if r != nil && r.Chain != "" {
		v.Chained++
	} else if r != nil {
		v.Unchained++
	}
}
