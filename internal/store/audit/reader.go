package audit

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// window is how many calls may wait behind one that has more to come. Past it that
// one loses its place in the order, or its agent's report, which keeps the reader's memory bounded.
const window = 4096

// Reader joins a log's lines into calls, in the order of their decisions.
type Reader struct {
	Dir   string
	Since time.Time
	Emit  func(Call) error

	Damaged int                 // lines that could not be read, as a full disk leaves them
	Rules   map[string][]string // by a policy's digest

	read  map[string]Cursor   // by day
	early map[string]Position // by day, the end of a record that was read though it had no newline
	queue []*pending
	open  map[string]*pending // those that have more to come, by handle
}

type pending struct {
	Entry
	queued bool
}

// Poll emits the calls that have ended since the last Poll.
func (r *Reader) Poll() error {
	if err := r.readNew(); err != nil {
		return err
	}
	orphans := slices.DeleteFunc(r.unfinished(), func(p *pending) bool { return p.WriterAlive() })
	// A writer may have finished its call and exited since we read.
	if err := r.readNew(); err != nil {
		return err
	}
	if err := r.conclude(orphans, true); err != nil {
		return err
	}
	return r.flush(0)
}

// ReadAll emits every call, those that are still running too.
func (r *Reader) ReadAll() error {
	if err := r.Poll(); err != nil {
		return err
	}
	return r.conclude(r.unfinished(), false)
}

func (r *Reader) unfinished() []*pending {
	calls := slices.DeleteFunc(slices.Collect(maps.Values(r.open)), func(p *pending) bool { return p.Outcome != "" })
	slices.SortFunc(calls, func(a, b *pending) int { return a.Time.Compare(b.Time) })
	return calls
}

// conclude gives an outcome to those of the calls that still have none.
func (r *Reader) conclude(calls []*pending, gone bool) error {
	for _, p := range calls {
		if r.open[p.Handle()] == p && p.Outcome == "" {
			p.Call = p.Shown(gone)
			if err := r.finish(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) readNew() error {
	if r.read == nil {
		r.read, r.open, r.Rules = map[string]Cursor{}, map[string]*pending{}, map[string][]string{}
		r.early = map[string]Position{}
	}
	days, err := Days(r.Dir)
	if err != nil {
		return err
	}
	for _, day := range days {
		if day < dayOf(r.Since) {
			continue
		}
		for line, err := range Follow(r.Dir, day, r.read[day]) {
			if err == nil {
				r.read[day], err = line.Cursor(), r.add(line)
			}
			if err != nil {
				return err
			}
		}
		if end := r.read[day].End; r.early[day].Offset <= end.Offset {
			if err := r.addUnended(day, end, unended(r.Dir, day, end)); err != nil {
				return err
			}
		}
	}
	return nil
}

// addUnended reads a record whose newline an editor has dropped. It is met again once the next record is glued to it.
func (r *Reader) addUnended(day string, at Position, text []byte) error {
	record := Decode(text)
	if record == nil || !isWhole(text) || r.early[day] == at.After(text) {
		return nil
	}
	r.early[day] = at.After(text)
	return r.addRecord(day, record)
}

func (r *Reader) add(line Line) error {
	record := Decode(line.Text)
	switch {
	case record == nil:
		r.Damaged++
		return nil
	case record.Torn > 0 && isWhole(line.Text[:record.Torn]):
		if err := r.addUnended(line.Day, line.At, line.Text[:record.Torn]); err != nil {
			return err
		}
	case record.Torn > 0:
		r.Damaged++
	case r.early[line.Day].Offset == line.End.Offset-1: // its newline has been put back
		return nil
	}
	return r.addRecord(line.Day, record)
}

func (r *Reader) addRecord(day string, record *Record) error {
	if err := record.Known(); err != nil {
		return fmt.Errorf("%s has %w", dayPath(r.Dir, day, extension), err)
	}
	if record.Rules != nil {
		r.Rules[record.PolicyDigest] = record.Rules
	}
	switch earlier := r.open[record.Handle()]; {
	case record.Begins() && !record.Time.Before(r.Since):
		p := &pending{record.Entry, true} // if it had been waiting, that record now never ends, and so is never emitted
		if r.queue = append(r.queue, p); p.Outcome == "" || p.awaitsReport() {
			r.open[p.Handle()] = p
		} else if earlier != nil && earlier.ID == p.ID {
			delete(r.open, p.Handle())
		}
		return r.flush(window)
	case !record.Begins() && earlier != nil:
		earlier.Add(record)
		return r.finish(earlier)
	}
	return nil
}

func (r *Reader) finish(p *pending) error {
	if p.Outcome == "" {
		return nil
	}
	delete(r.open, p.Handle())
	if p.queued {
		return r.flush(window)
	}
	return r.Emit(p.Shown(false))
}

// flush emits the complete calls at the head of the queue. If more than limit wait, it
// gives up on an agent's report, and sets an unfinished call aside.
func (r *Reader) flush(limit int) error {
	for len(r.queue) > 0 {
		p := r.queue[0]
		isOpen := r.open[p.Handle()] == p
		if isOpen && len(r.queue) <= limit {
			break
		}
		if p.queued, r.queue = false, r.queue[1:]; p.Outcome == "" {
			continue
		}
		if isOpen {
			delete(r.open, p.Handle())
		}
		if err := r.Emit(p.Shown(false)); err != nil {
			return err
		}
	}
	return nil
}
