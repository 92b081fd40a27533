// Package secret finds credentials in text, and puts a mask in the place of each.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Scanner finds secrets. A nil one finds none. It is safe for concurrent use.
type Scanner struct {
	// A clue is looked up by its first three bytes, so that text is read once however many clues there are.
	likely   [1 << hashBits]bool
	clues    map[uint32][]clue
	patterns []*regexp.Regexp
}

// clue is some fixed text, of three bytes or more, at which a secret may be.
type clue struct {
	text string
	// read appends the secrets that go with the clue at text[start:end].
	read func(found []match, text string, start, end int) []match
}

type match struct {
	start, end int
	kind       string
}

const hashBits = 14

func firstThree(text string) uint32 {
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16
}

// hash ignores the highest byte, which overflows out of the product.
func hash(three uint32) uint32 { return three * (0x9e3779 << 8) >> (32 - hashBits) }

// newScanner returns a Scanner of the well-known formats, and of more.
func newScanner(values []value, patterns []*regexp.Regexp) *Scanner {
	s := &Scanner{clues: map[uint32][]clue{}, patterns: patterns}
	s.add("://", readURL)
	s.add(".eyJ", readJWT)
	s.add("-----BEGIN ", readKey)
	for _, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			s.add(prefix, f.read)
		}
	}
	for _, v := range values {
		s.add(v.text, v.read)
	}
	return s
}

func (s *Scanner) add(text string, read func([]match, string, int, int) []match) {
	three := firstThree(text)
	s.likely[hash(three)], s.clues[three] = true, append(s.clues[three], clue{text, read})
}

// find returns the secrets in order. Those that overlap are one, of the kind that starts first.
func (s *Scanner) find(text string) []match {
	if s == nil {
		return nil
	}
	var found []match
	for at := s.next(text, 0); at < len(text); at = s.next(text, at+1) {
		for _, c := range s.clues[firstThree(text[at:])] {
			if strings.HasPrefix(text[at:], c.text) {
				before := len(found)
				found = c.read(found, text, at, at+len(c.text))
				// One inside the last is dropped, so that a format still sees that it need not read the long one again.
				if len(found) == before+1 && covered(found[:before], found[before].start, found[before].end) {
					found = found[:before]
				}
			}
		}
	}
	for _, pattern := range s.patterns {
		for _, at := range pattern.FindAllStringIndex(text, -1) {
			if at[0] < at[1] {
				found = append(found, match{at[0], at[1], "pattern"})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	merged := found[:0]
	for _, m := range found {
		if last := len(merged) - 1; last >= 0 && m.start < merged[last].end {
			merged[last].end = max(merged[last].end, m.end)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

// next returns the first place from i on where a clue may start, or the end. Nearly all the time is spent here.
func (s *Scanner) next(text string, i int) int {
	for ; i+8 <= len(text); i += 4 { // four places for one load
		t := text[i : i+8]
		w := uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
			uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
		if s.likely[hash(uint32(w))] || s.likely[hash(uint32(w>>8))] || s.likely[hash(uint32(w>>16))] || s.likely[hash(uint32(w>>24))] {
			break
		}
	}
	for ; i+3 <= len(text); i++ {
		if s.likely[hash(firstThree(text[i:]))] {
			return i
		}
	}
	return len(text)
}

// Holds reports whether text has a secret in it.
func (s *Scanner) Holds(text string) bool { return len(s.find(text)) > 0 }

// Mask returns text with a mask for each secret.
func (s *Scanner) Mask(text string) string { return masked(text, s.find(text)) }

const maskStart = "[redacted:"

func masked(text string, found []match) string {
	if len(found) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, m := range found {
		b.WriteString(text[done:m.start])
		b.WriteString(maskStart + m.kind + "]")
		done = m.end
	}
	b.WriteString(text[done:])
	return b.String()
}

// cutMask splits text around its first mask, whose closing bracket may be escaped, as for sed.
func cutMask(text string) (before, kind, after string, found bool) {
	for from := 0; ; {
		i := strings.Index(text[from:], maskStart)
		if i < 0 {
			return text, "", "", false
		}
		start := from + i + len(maskStart)
		from = dotted.skip(text, start)
		if rest, closed := strings.CutPrefix(strings.TrimLeft(text[from:], `\`), "]"); closed && from > start {
			return text[:start-len(maskStart)], text[start:from], rest, true
		}
	}
}

// FirstMask returns the first mask in text, or "".
func FirstMask(text string) string {
	if _, kind, _, found := cutMask(text); found {
		return maskStart + kind + "]"
	}
	return ""
}

// StandIn puts a plain word for each mask in JSON. Like most secrets, and unlike a mask, it means nothing to a shell or in a URL.
func StandIn(text string) string {
	var b strings.Builder
	for {
		before, kind, after, found := cutMask(text)
		if b.WriteString(before); !found {
			return b.String()
		}
		b.WriteString("redacted-" + kind)
		text = after
	}
}
