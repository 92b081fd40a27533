package plain

import (
	"fmt"
	"unicode/utf8"
)

// UnlessBinary returns text or, for more than a few KiB of something else, a notice. In JSON such bytes take six times the room.
func UnlessBinary(text string) string {
	if len(text) <= 4<<10 {
		return text
	}
	odd := 0
	for _, r := range text {
		if r == utf8.RuneError || r < ' ' && r != '\t' && r != '\n' && r != '\r' && r != '\x1b' {
			odd++
		}
	}
	if odd <= len(text)/4 { // as in names that each end in a NUL, or text in Latin-1
		return text
	}
	return fmt.Sprintf("[%d bytes that are not UTF-8 text are left out: pass them through base64, xxd or iconv, or use a file]", len(text))
}
