package search

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// chunkBytes is how much of a file is in memory at once. A NUL in the first chunk makes it binary.
const chunkBytes = 64 << 10

var newline, bom = []byte("\n"), []byte("\uFEFF")

// scanner searches one file after another. It is for one goroutine.
type scanner struct {
	automaton *automaton
	prefilter prefilter
	buffer    []byte
	limit     int
	wants     func(path string) bool

	// The file in hand.
	path   string
	file   io.ReaderAt
	offset int64 // of the first byte not yet searched
	line   int   // the number of the line there
	hits   []Hit
}

func newScanner(p *plan, limit int, wants func(path string) bool) *scanner {
	s := &scanner{prefilter: prefilter{needles: p.needles}, buffer: make([]byte, chunkBytes), limit: limit, wants: wants}
	s.automaton = newAutomaton(p.program, s.wanted)
	return s
}

// wanted reports whether to go on. One hit beyond the limit shows that there are more.
func (s *scanner) wanted() bool { return len(s.hits) <= s.limit && s.wants(s.path) }

// read returns the chunk at the offset. A failed read ends the file there.
func (s *scanner) read() (chunk []byte, isLast bool) {
	n, _ := s.file.ReadAt(s.buffer, s.offset)
	return s.buffer[:n], n < len(s.buffer)
}

func (s *scanner) scan(path string, file io.ReaderAt) ([]Hit, error) {
	s.path, s.file, s.offset, s.line, s.hits = path, file, 0, 1, nil
	for s.wanted() {
		chunk, isLast := s.read()
		if s.offset == 0 {
			if err := checkText(chunk); err != nil {
				return nil, err
			}
		}
		if s.offset == 0 && bytes.HasPrefix(chunk, bom) {
			s.offset = int64(len(bom))
			continue
		}
		if isLast {
			s.scanLines(chunk)
			break
		}
		whole := chunk[:bytes.LastIndexByte(chunk, '\n')+1]
		if len(whole) == 0 {
			s.scanLongLine()
			continue
		}
		uncounted := s.scanLines(whole)
		s.line += bytes.Count(uncounted, newline)
		s.offset += int64(len(whole))
	}
	return s.hits, nil
}

var (
	errUTF16  = errors.New("it is UTF-16, which is not searched: read_file can show it")
	errBinary = errors.New("it is binary, with a NUL byte near its start, and only text is searched")
)

// checkText judges a file by its first chunk.
func checkText(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return errUTF16
	case bytes.IndexByte(head, 0) >= 0:
		return errBinary
	}
	return nil
}

// scanLines searches whole lines. It counts them only as far as the last hit, and returns the rest.
func (s *scanner) scanLines(text []byte) (uncounted []byte) {
	s.prefilter.reset(text)
	counted := 0
	for from := 0; len(s.hits) <= s.limit; {
		candidate := s.prefilter.next(from)
		if candidate >= len(text) {
			break
		}
		start := from + bytes.LastIndexByte(text[from:candidate], '\n') + 1
		line, length := firstLine(text[start:])
		from = start + length
		state, at := s.automaton.feed(s.automaton.start, line)
		if state == abandoned {
			break
		}
		if s.automaton.accepts(state) {
			s.line += bytes.Count(text[counted:start], newline)
			counted = start
			s.hits = append(s.hits, Hit{s.path, s.line, excerpt(line, at)})
		}
	}
	return text[counted:]
}

// scanLongLine searches a line that fills the buffer, a piece at a time, and moves past it.
func (s *scanner) scanLongLine() {
	start, end, matchAt := s.offset, s.offset, s.offset
	state := s.automaton.start
	for more := true; more; {
		if state == abandoned || !s.wanted() {
			return
		}
		chunk, isLast := s.read()
		piece, length := firstLine(chunk)
		if more = !isLast && chunk[length-1] != '\n'; more {
			// Leave the last rune for the next piece: it may be incomplete, or the CR of a CRLF.
			length = runeStart(piece, len(piece)-1)
			piece = piece[:length]
		}
		if state != matched {
			var at int
			state, at = s.automaton.feed(state, piece)
			matchAt = s.offset + int64(at)
		}
		end = s.offset + int64(len(piece))
		s.offset += int64(length)
	}
	if s.automaton.accepts(state) {
		from, to := max(start, matchAt-2*maxTextBytes), min(end, matchAt+2*maxTextBytes)
		around := make([]byte, to-from)
		if n, _ := s.file.ReadAt(around, from); n == len(around) {
			s.hits = append(s.hits, Hit{s.path, s.line, excerpt(around, int(matchAt-from))})
		}
	}
	s.line++
}

// firstLine returns the first line without its LF or CRLF, and its length with it.
func firstLine(text []byte) (line []byte, length int) {
	end := bytes.IndexByte(text, '\n')
	switch {
	case end < 0:
		return text, len(text)
	case end > 0 && text[end-1] == '\r':
		return text[:end-1], end + 1
	}
	return text[:end], end + 1
}

// runeStart moves i back to where no valid rune is split.
func runeStart(text []byte, i int) int {
	for j := i; j >= 0 && j > i-utf8.UTFMax; j-- {
		if j == len(text) || utf8.RuneStart(text[j]) {
			return j
		}
	}
	return i
}
