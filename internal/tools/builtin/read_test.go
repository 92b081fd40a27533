package builtin

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestReadFilesAsTheyAre(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"plain":                {"a\n\n\tb\n", "1\ta\n2\t\n3\t\tb\n"},
		"no final newline":     {"a\nb", "1\ta\n2\tb\n"},
		"one blank line":       {"\n", "1\t\n"},
		"empty":                {"", "[the file is empty]\n"},
		"CRLF":                 {"a\r\nb\rc\r\n", "1\ta\n2\tb\rc\n"},
		"BOM":                  {"\uFEFFa\n", "1\ta\n"},
		"legacy bytes":         {"caf\xe9\n", "1\tcaf\uFFFD\n"},
		"BOM and legacy bytes": {"\uFEFFcaf\xe9", "1\tcaf\uFFFD\n"},
		"UTF-16LE":             {"\xff\xfea\x00\r\x00\n\x00\xe9\x00", "1\ta\n2\té\n"},
		"UTF-16BE":             {"\xfe\xff\x00a\xd8\x3d\xde\x00", "1\ta😀\n"},
		"other scripts":        {"日本語\nעברית\n", "1\t日本語\n2\tעברית\n"},
		"binary":               {"\x7fELF\x00\x01", "[a binary file of 6 bytes: not shown]\n"},
	} {
		t.Run(name, func(t *testing.T) { equal(t, succeed(t, holding(t, c.content), "read_file", `{"path":"f"}`), c.want) })
	}
}

func TestReadRanges(t *testing.T) {
	dir := holding(t, "one\ntwo\n\nfür")
	for arguments, want := range map[string]string{
		`"start":2.0,"end":3e0`:            "2\ttwo\n3\t\n",
		`"end":1`:                          "1\tone\n",
		`"start":3,"end":1e400`:            "3\t\n4\tfür\n",
		`"start":2,"end":2,"skip_bytes":1`: "2\two\n",
	} {
		equal(t, succeed(t, dir, "read_file", `{"path":"f",`+arguments+`}`), want)
	}
	for arguments, want := range map[string]string{
		`"start":5`:                "it has only 4 lines",
		`"start":1e30`:             "it has only 4 lines",
		`"skip_bytes":3`:           "line 1 ends before skip_bytes=3",
		`"start":4,"skip_bytes":9`: "line 4 ends before skip_bytes=9",
		`"start":4,"skip_bytes":2`: "in the middle of a character",
	} {
		refuse(t, dir, "read_file", `{"path":"f",`+arguments+`}`, want)
	}
	refuse(t, holding(t, "one\n"), "read_file", `{"path":"f","start":2}`, "it has only 1 line,")
}

func TestACutRangeKeepsItsEnd(t *testing.T) {
	dir := holding(t, strings.Repeat(strings.Repeat("x", 30_000)+"\n", 9))
	testkit.Contains(t, succeed(t, dir, "read_file", `{"path":"f","start":4,"end":8}`), "x\n[cut at 64 KiB: go on with start=6, end=8]\n")
}

var goOn = regexp.MustCompile(`(?m)^\[.*go on with start=(\d+)(?:, skip_bytes=(\d+))?\]\n`)

func TestFollowingTheNoticesReadsEverything(t *testing.T) {
	lines := []string{strings.Repeat("日本語😀", 20_000), "", strings.Repeat("x", pageSize-noticeRoom-2), strings.Repeat("y", 2*pageSize)}
	for i := range 20_000 {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	lines = append(lines, strings.Repeat("é", pageSize))
	dir := holding(t, strings.Join(lines, "\r\n"))

	got := make([]string, len(lines))
	for next := []string{"", "1", ""}; next != nil; {
		page := succeed(t, dir, "read_file", `{"path":"f","start":`+next[1]+`,"skip_bytes":`+cmp.Or(next[2], "0")+`}`)
		if len(page) > 64<<10 || !utf8.ValidString(page) {
			t.Fatalf("the page at %q has %d bytes, or is not UTF-8", next[1:], len(page))
		}
		for line := range strings.Lines(goOn.ReplaceAllString(page, "")) {
			number, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			n, err := strconv.Atoi(number)
			must(t, err)
			got[n-1] += text
		}
		next = goOn.FindStringSubmatch(page)
	}
	equal(t, got, lines)
}
