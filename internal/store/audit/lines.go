package audit

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
)

// Line is one line of a log, as it is on disk.
type Line struct {
	Day     string
	At, End Position
	Text    []byte // with its newline
}

// NewLine returns the line that starts at a position.
func NewLine(day string, at Position, text []byte) Line { return Line{day, at, at.After(text), text} }

// Cursor is how much of a day has been read, as the two ends of its last line. The zero value is none.
type Cursor struct {
	At  Position `json:"at"`
	End Position `json:"end"`
}

// Cursor returns the cursor of the lines that follow l.
func (l Line) Cursor() Cursor { return Cursor{l.At, l.End} }

// Follow yields a day's lines after a cursor. If the cursor's line is no longer there, the day has been
// rewritten, and it yields them all: the first is then not at the cursor's End.
func Follow(dir, day string, from Cursor) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		file, err := os.Open(dayPath(dir, day, extension))
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) { // retention may have just taken it
				yield(Line{}, err)
			}
			return
		}
		defer file.Close()
		var start Position
		for line, err := range linesOf(file, day, from.At) {
			if err != nil { // which is no sign that the day was rewritten
				yield(Line{}, err)
				return
			}
			if line.End == from.End {
				start = from.End
			}
			break
		}
		size, _ := file.Seek(0, io.SeekEnd) // so that writers who are faster than the reader cannot keep it here
		for line, err := range linesOf(file, day, start) {
			if !yield(line, err) || line.End.Offset >= size {
				return
			}
		}
	}
}

// linesOf leaves out a last line with no end, which may still be on its way.
func linesOf(file *os.File, day string, at Position) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for lines := bufio.NewReader(io.NewSectionReader(file, at.Offset, math.MaxInt64-at.Offset)); ; {
			text, err := lines.ReadBytes('\n')
			if errors.Is(err, io.EOF) {
				return
			}
			line := NewLine(day, at, text)
			if at = line.End; !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// unended returns a day's last line if it starts at a position and has no newline.
func unended(dir, day string, at Position) []byte {
	if Size(dir, day) <= at.Offset {
		return nil
	}
	file, err := os.Open(dayPath(dir, day, extension))
	if err != nil {
		return nil
	}
	defer file.Close()
	text, err := bufio.NewReader(io.NewSectionReader(file, at.Offset, math.MaxInt64-at.Offset)).ReadBytes('\n')
	if !errors.Is(err, io.EOF) {
		return nil
	}
	return text
}
