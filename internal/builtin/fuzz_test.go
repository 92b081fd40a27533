package builtin

import (
	"strings"
	"testing"
)

func FuzzEditKeepsTheRest(f *testing.F) {
	f.Add("a\r\nb\r\nc\n", "a\nb", "x\ny")
	f.Add("aaa\r\r\n", "aa", "")
	f.Add("one\ntwo", "\n", "\n\n")
	f.Fuzz(func(t *testing.T, data, old, text string) {
		if old == "" || strings.Contains(old+text, "\r") {
			return
		}
		const mark = "\x00mark"
		m, view := newMatcher(data, old), strings.ReplaceAll(data, "\r\n", "\n")
		edited, n, err := m.replace(text)
		if err != nil || n != strings.Count(view, old) || (n == 0) != (len(m.lines()) == 0) {
			t.Fatalf("%d replaced, of those on lines %v; %v", n, m.lines(), err)
		}
		if drop := strings.NewReplacer("\r", "").Replace; drop(edited) != drop(strings.ReplaceAll(view, old, text)) {
			t.Errorf("got %q", edited)
		}
		if marked, _, _ := m.replace(mark); !strings.Contains(old, "\n") && marked != strings.ReplaceAll(data, old, mark) {
			t.Errorf("a byte outside the matches changed: %q", marked)
		}
	})
}
