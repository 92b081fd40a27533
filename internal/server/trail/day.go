package trail

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plural"
)

// day is what the server knows of one day's file on one machine. It is stored as JSON.
type day struct {
	Version int            `json:"v"`
	Spans   []audit.Cursor `json:"spans"`           // the parts that have come, in order, and joined where they touch
	Head    audit.Position `json:"head,omitzero"`   // as the next day's first record has it
	Break   string         `json:"break,omitempty"` // the first sign that it was tampered with

	Chained   *int64 `json:"chained,omitempty"`   // where its first record with a link starts
	Unchained bool   `json:"unchained,omitempty"` // it has a record with none
}

const (
	dayVersion = 1
	maxSpans   = 1000
)

// ErrScattered is a batch that would leave a day in more pieces than any outage can.
var ErrScattered = errors.New("the lines of one day leave too many gaps between them")

// add takes note of a line. It may be one that the server has already.
func (d *day) add(line audit.Line, isNew bool) (fits bool) {
	i, _ := slices.BinarySearchFunc(d.Spans, line.At.Offset, func(s audit.Cursor, at int64) int { return cmp.Compare(s.End.Offset, at) })
	joined, j := line.Cursor(), i
	for fits = true; j < len(d.Spans) && d.Spans[j].At.Offset <= line.End.Offset; j++ {
		span := d.Spans[j]
		if isNew {
			fits = fits && (span.End == line.At || span.At == line.End)
		}
		if span.At.Offset < joined.At.Offset {
			joined.At = span.At
		}
		if span.End.Offset >= joined.End.Offset {
			joined.End = span.End
		}
	}
	within := j == i+1 && joined == d.Spans[i]
	d.Spans = slices.Replace(d.Spans, i, j, joined)
	return fits && (isNew || within)
}

func (d *day) noteBreak(line audit.Line, r *audit.Record, what string) {
	name := "a damaged line"
	if r != nil {
		name = r.Name()
	}
	d.Break = cmp.Or(d.Break, fmt.Sprintf("at byte %d, %s %s", line.At.Offset, name, what))
}

// noteLink finds a record that has no link, though one in an earlier batch had.
func (d *day) noteLink(line audit.Line, r *audit.Record) {
	switch after := d.Chained != nil && *d.Chained < line.At.Offset; {
	case r == nil:
	case r.Chain == "" && after:
		d.noteBreak(line, r, audit.ErrUnlinked.Error())
	case r.Chain == "":
		d.Unchained = true
	case !after:
		d.Chained = &line.At.Offset
	}
}

// problem says what is wrong with the day, if anything. A gap closes if the missing lines come after all.
func (d *day) problem(afterChained bool) (p Problem) {
	missing := d.Head.Offset
	if n := len(d.Spans); n > 0 {
		missing = max(missing, d.Spans[n-1].End.Offset)
	}
	for _, span := range d.Spans {
		missing -= span.End.Offset - span.At.Offset
	}
	switch {
	case d.Break != "":
		p.What = d.Break
	case slices.ContainsFunc(d.Spans, func(s audit.Cursor) bool { return s.End.Offset == d.Head.Offset && s.End != d.Head }):
		p.What = "its records are not those that the next day's were linked to"
	case afterChained && d.Unchained && d.Chained == nil:
		p.What = "its records have no links, though an earlier day's do: they were put in, or an older basisd wrote them"
	case missing > 0:
		p.What, p.Gap = plural.Count(int(missing), "byte")+" of records never arrived", true
	}
	return p
}
