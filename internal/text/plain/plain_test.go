package plain_test

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/text/plain"
)

func TestControlCharactersAreSpelledOut(t *testing.T) {
	for _, c := range []struct{ name, in, text, line string }{
		{"ordinary text", `café 世界 "a\b"`, `café 世界 "a\b"`, `café 世界 "a\b"`},
		{"breaks and tabs", "a\n\tb", "a\n\tb", `a\n\tb`},
		{"CRLF", "a\r\nb", "a\nb", `a\r\nb`},
		{"a return that would overwrite", "rm\rls", `rm\rls`, `rm\rls`},
		{"colour", "\x1b[31m", `\x1b[31m`, `\x1b[31m`},
		{"a one-character escape", "\u009b2J", `\u009b2J`, `\u009b2J`},
		{"a direction override", "a\u202eb", `a\u202eb`, `a\u202eb`},
		{"bytes that are not UTF-8", "caf\xe9", `caf\xe9`, `caf\xe9`},
		{"a real replacement character", "\ufffd", "\ufffd", "\ufffd"},
	} {
		if got := plain.Text(c.in); got != c.text {
			t.Errorf("%s: Text = %q, want %q", c.name, got, c.text)
		}
		if got := plain.Line(c.in); got != c.line {
			t.Errorf("%s: Line = %q, want %q", c.name, got, c.line)
		}
	}
}

func TestCutCountsTheCharactersThatAreShown(t *testing.T) {
	for in, want := range map[string]string{
		"":                       "",
		"abcde":                  "abcde",
		"abcdef":                 "abcd…",
		"世界世界世":                  "世界世界世",
		"abcd\n":                 "abcd…",
		strings.Repeat("😀", 100): "😀😀😀😀…",
	} {
		if got := plain.Cut(in, 5); got != want {
			t.Errorf("Cut(%q, 5) = %q, want %q", in, got, want)
		}
	}
}

func TestWriterReportsTheBytesThatItWasGiven(t *testing.T) {
	var out strings.Builder
	n, err := plain.Writer{To: &out}.Write([]byte("\a\n"))
	if n != 2 || err != nil || out.String() != "\\a\n" {
		t.Errorf("Write = %d, %v, and wrote %q", n, err, out.String())
	}
}
