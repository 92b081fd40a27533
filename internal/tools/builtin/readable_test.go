package builtin_test

import (
	"testing"

	"github.com/basisd/basisd/internal/tools/builtin"
)

func TestACommandReadsAsItRan(t *testing.T) {
	const ran = `{"exit_code":3,"stdout":"a\nb\n","stderr":"oh"}`
	for _, c := range []struct {
		tool, output, text string
		code               int
	}{
		{"execute", ran, "a\nb\n[stderr]\noh\n[exit code 3]", 3},
		{"execute", `{"exit_code":-1,"stdout":"a","timed_out":true}`, "a\n[timed out]", -1},
		{"execute", `{"redacted":true}`, `{"redacted":true}`, 0},
		{"execute", "redacted", "redacted", 0},
		{"other", ran, ran, 0},
	} {
		if text, code := builtin.Readable(c.tool, c.output); text != c.text || code != c.code {
			t.Errorf("%s of %s reads %q, with the code %d", c.output, c.tool, text, code)
		}
	}
}
