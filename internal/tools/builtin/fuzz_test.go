package builtin

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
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

var cutNotice = regexp.MustCompile(`\n\[(line \d+ is )?cut at \d+ KiB: go on with start=(\d+)(?:, skip_bytes=(\d+))?\]\n$`)

func FuzzPagesAddUpToTheFile(f *testing.F) {
	f.Add("é€", "\r\n")
	f.Add("a line\r\n", "last")
	f.Fuzz(func(t *testing.T, unit, end string) {
		if unit == "" || !utf8.ValidString(unit) || !utf8.ValidString(end) || strings.ContainsAny(unit+end, "\x00\uFEFF[") {
			return
		}
		text := strings.Repeat(unit, 1+pageSize/len(unit)) + end
		dir, got := holding(t, text), ""
		for input := (map[string]any{"path": "f"}); input != nil; {
			page := succeed(t, dir, "read_file", input)
			notice := cutNotice.FindStringSubmatch(page)
			if input = nil; notice != nil {
				input = map[string]any{"path": "f", "start": json.Number(notice[2]), "skip_bytes": json.Number(cmp.Or(notice[3], "0"))}
				if page = strings.TrimSuffix(page, notice[0]); notice[1] == "" {
					page += "\n"
				}
			}
			got += regexp.MustCompile(`(?m)^\d+\t`).ReplaceAllString(page, "")
		}
		want := strings.ReplaceAll(text, "\r\n", "\n")
		equal(t, got == strings.TrimSuffix(want, "\n")+"\n", true)
	})
}
