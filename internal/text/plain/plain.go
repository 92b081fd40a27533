// Package plain keeps other people's text from acting on a terminal.
package plain

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text spells out control characters and direction overrides, but keeps line breaks and tabs.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// Line is Text for a cell or a single line: it spells out line breaks and tabs too.
func Line(s string) string { return escape(s, "") }

func escape(s, keep string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		i += size
	}
	return b.String()
}

// Cut returns Line(s), shortened to width characters.
func Cut(s string, width int) string {
	if runes := []rune(Line(s[:min(len(s), 4*width+4)])); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return Line(s)
}

// Writer applies Text to each write.
type Writer struct{ To io.Writer }

func (w Writer) Write(b []byte) (int, error) {
	_, err := io.WriteString(w.To, Text(string(b)))
	return len(b), err
}
