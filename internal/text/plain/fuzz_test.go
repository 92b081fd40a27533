package plain_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/plain"
)

// acts is written out, so as not to share a mistake with the package.
func acts(r rune) bool {
	return r < 0x20 || 0x7f <= r && r <= 0x9f ||
		strings.ContainsRune("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069", r)
}

func FuzzNothingActsOnATerminal(f *testing.F) {
	for _, seed := range []string{"naïve", "\x1b]0;title\a", "a\r\r\nb\tc", "\x9b2J\u009b", "\u202egpj.exe", "\xe2\x80"} {
		f.Add(seed, uint8(4))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		width := int(size) + 1
		line, cut := plain.Line(text), plain.Cut(text, width)
		for _, shown := range []string{line, cut, strings.NewReplacer("\n", " ", "\t", " ").Replace(plain.Text(text))} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, acts) {
				t.Errorf("shown as %q", shown)
			}
		}
		if utf8.ValidString(text) && !strings.ContainsFunc(text, acts) && line != text {
			t.Errorf("harmless text became %q", line)
		}
		if whole := []rune(line); len(whole) <= width && cut != line || len(whole) > width && cut != string(whole[:width-1])+"…" {
			t.Errorf("%q cut to %d is %q", line, width, cut)
		}
	})
}
