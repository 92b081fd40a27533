package search

import "strings"

// maxTextBytes is about the most of a line that a hit shows.
const maxTextBytes = 500

// excerpt returns a line as valid text. A long one is cut around at, where its earliest match ends.
func excerpt(line []byte, at int) string {
	from := max(0, min(at-maxTextBytes/2, len(line)-maxTextBytes))
	to := min(from+maxTextBytes, len(line))
	if from > 0 {
		from = runeStart(line, from)
	}
	to = runeStart(line, to)
	text := strings.ToValidUTF8(string(line[from:to]), "\uFFFD")
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}
