package audit

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/internal/text/plural"
)

// Checker checks the links of a run of one day's lines. It takes on trust a link to before the first of them.
type Checker struct {
	start  int64
	hashes map[int64]Position // by offset
	sums   map[[sumLength]byte]bool
}

// ErrUnlinked is a record with no link that follows chained ones. Like any of Check's errors, it completes a sentence.
var ErrUnlinked = errors.New("has no link, though those before it do: it was put in, or an older basisd wrote it")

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
		return ErrUnlinked
	}
	to, err := ParsePosition(r.Chain)
	if text, crlf := bytes.CutSuffix(line.Text[r.Torn:], []byte("\r\n")); crlf && isWhole(text) {
		return errors.New("ends in CRLF: the file's line endings were changed from LF")
	}
	if err != nil || !sumIsRight(line.Text[r.Torn:]) {
		return errors.New("was changed")
	}
	sum := [sumLength]byte(line.Text[len(line.Text)-sumLength-len("\"}\n"):])
	copied := c.sums[sum]
	switch c.sums[sum] = true; {
	case copied:
		return errors.New("was put in: it is a copy of an earlier one")
	case to.Offset == line.At.Offset+int64(r.Torn)+1 && isWhole(line.Text[:r.Torn]):
		return errors.New("shares a line with the record before it, whose newline was removed")
	case to.Offset > line.At.Offset:
		return fmt.Errorf("follows a gap: %s before it were removed or moved", plural.Count(int(to.Offset-line.At.Offset), "byte"))
	case to.Offset >= c.start && c.hashes[to.Offset] != to:
		return errors.New("does not follow from those before it: one of them was changed, removed or put in")
	case saysHeadWasLost(line.Text, r):
		return errors.New("was written when the day's head file was missing or damaged, so records before it may have been removed")
	}
	return nil
}

// Name says which record this is, for a message.
func (r *Record) Name() string {
	switch {
	case r.Waiting:
		return fmt.Sprintf("the record that call %.40q (%.64q) was waiting", r.ID, r.Tool)
	case r.Begins():
		return fmt.Sprintf("the record of call %.40q (%.64q, at %s)", r.ID, r.Tool, r.Time.UTC().Format(time.RFC3339))
	case r.ID != "":
		return fmt.Sprintf("the outcome of call %.40q", r.ID)
	}
	return "an agent's report"
}
