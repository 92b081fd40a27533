package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/text/plural"
)

// Checker checks the links of a run of one day's lines. It takes on trust a link to before the first of them.
type Checker struct {
	start  int64
	hashes map[int64]Position // by offset
	sums   map[[sumLength]byte]bool
}

// Check takes the next line, and its record if it has one. The error completes a sentence that names the line.
func (c *Checker) Check(line Line, r *Record) error {
	if c.hashes == nil {
		c.start, c.hashes, c.sums = line.At.Offset, map[int64]Position{line.At.Offset: line.At}, map[[sumLength]byte]bool{}
	}
	c.hashes[line.End.Offset] = line.End
	switch {
	case r == nil || r.Chain == "" && len(c.sums) == 0:
		return nil
	case r.Chain == "":
		return errors.New("has no link, though those before it do: it was put in, or an older basisd wrote it")
	}
	to, err := ParsePosition(r.Chain)
	if err != nil || !sumIsRight(line.Text[r.Torn:]) {
		return errors.New("was changed")
	}
	sum := [sumLength]byte(line.Text[len(line.Text)-sumLength-len("\"}\n"):])
	copied := c.sums[sum]
	switch c.sums[sum] = true; {
	case copied:
		return errors.New("was put in: it is a copy of an earlier one")
	case to.Offset > line.At.Offset:
		return fmt.Errorf("follows a gap: %s before it were removed or moved", plural.Count(int(to.Offset-line.At.Offset), "byte"))
	case to.Offset >= c.start && c.hashes[to.Offset] != to:
		return errors.New("does not follow from those before it: one of them was changed, removed or put in")
	}
	return nil
}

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
func Verify(dir string, since time.Time, kept ...Head) (Verification, error) {
	v, pins := Verification{Expired: readSetting(dir, expiredFile)}, map[string][]Position{}
	headed, _ := daysWith(dir, headExtension)
	for _, day := range headed { // before the records, which only grow
		if head, ok := headOf(dir, day); ok {
			pins[day] = append(pins[day], head.Position)
		}
	}
	for _, head := range kept {
		pins[head.Day] = append(pins[head.Day], head.Position)
	}
	days, err := Days(dir)
	if err != nil {
		return v, err
	}
	for _, day := range slices.Backward(days) { // so that each is read after the day that names its head
		if day >= dayOf(since) {
			if err := v.verifyDay(dir, day, pins); err != nil {
				return v, err
			}
		}
	}
	v.Expired = max(v.Expired, readSetting(dir, expiredFile))
	keep, known := retention(dir, 0)
	for _, day := range slices.Sorted(maps.Keys(pins)) {
		expired := day <= v.Expired || known && day < dayOf(time.Now().Add(-keep))
		if !slices.Contains(days, day) && day >= dayOf(since) && !expired {
			v.Breaks = append(v.Breaks, Break{File: dayPath(dir, day, extension), What: "the file was removed"})
		}
	}
	slices.SortFunc(v.Breaks, func(a, b Break) int { return cmp.Compare(a.File, b.File) })
	return v, nil
}

func (v *Verification) verifyDay(dir, day string, pins map[string][]Position) error {
	var (
		checker Checker
		end     Position
		first   = Break{File: dayPath(dir, day, extension)}
		number  int
	)
	for line, err := range Follow(dir, day, Cursor{}) {
		if err != nil {
			return err
		}
		r := Decode(line.Text)
		if r != nil {
			if err := r.Known(); err != nil {
				return fmt.Errorf("%s has %w", first.File, err)
			}
			if after, err := ParseHead(r.After); err == nil {
				pins[after.Day] = append(pins[after.Day], after.Position)
			}
		}
		number, end = number+1, line.End
		v.count(r)
		if err := checker.Check(line, r); err != nil && first.What == "" {
			first.Line, first.What = number, r.Name()+" "+err.Error()
		}
	}
	for _, pin := range pins[day] {
		switch {
		case first.What != "" || pin == checker.hashes[pin.Offset]:
		case pin.Offset > end.Offset:
			first.Line, first.What = number, plural.Count(int(pin.Offset-end.Offset), "byte")+" of records were removed from the end"
		default:
			first.What = fmt.Sprintf("its first %d bytes are not those that its head was taken of", pin.Offset)
		}
	}
	if v.Days++; first.What != "" {
		v.Breaks = append(v.Breaks, first)
	}
	if v.Head.Day == "" && len(checker.sums) > 0 {
		v.Head = Head{day, end}
	}
	return nil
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

// Name says which record this is, for a message.
func (r *Record) Name() string {
	switch {
	case r.Begins():
		return fmt.Sprintf("the record of call %.40q (%.64q, at %s)", r.ID, r.Tool, r.Time.UTC().Format(time.RFC3339))
	case r.ID != "":
		return fmt.Sprintf("the outcome of call %.40q", r.ID)
	}
	return "an agent's report"
}
