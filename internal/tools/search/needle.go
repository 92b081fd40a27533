package search

import "bytes"

// needle is a literal to look for. The search runs on one rare byte of it, the
// key, since bytes.IndexByte is many times faster than bytes.Index.
type needle struct {
	text  []byte // in lower case, if fold
	fold  bool   // ASCII letters match in either case
	key   byte
	keyAt int
}

// index returns where the needle next starts, at or after from, or len(text).
func (n *needle) index(text []byte, from int) int {
	for last := len(text) - len(n.text); from <= last; from++ {
		skip := bytes.IndexByte(text[from+n.keyAt:last+n.keyAt+1], n.key)
		if skip < 0 {
			break
		}
		if from += skip; n.begins(text[from:]) {
			return from
		}
	}
	return len(text)
}

func (n *needle) begins(text []byte) bool {
	for i, want := range n.text {
		if got := text[i]; got != want && (!n.fold || lower(got) != want) {
			return false
		}
	}
	return true
}

func lower(b byte) byte {
	if b-'A' < 26 {
		return b + 'a' - 'A'
	}
	return b
}

// prefilter finds the places in one text that are worth the automaton's time.
type prefilter struct {
	needles []needle
	found   []int // where each was last found, so that none passes over a byte twice
	text    []byte
}

func (s *prefilter) reset(text []byte) {
	s.text, s.found = text, s.found[:0]
	for range s.needles {
		s.found = append(s.found, -1)
	}
}

// next returns the first such place at or after from, or the length of the text.
func (s *prefilter) next(from int) int {
	if s.needles == nil {
		return from
	}
	first := len(s.text)
	for i := range s.needles {
		if s.found[i] < from {
			s.found[i] = s.needles[i].index(s.text, from)
		}
		first = min(first, s.found[i])
	}
	return first
}
