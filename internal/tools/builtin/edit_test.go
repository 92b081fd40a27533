package builtin

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestEditKeepsEveryOtherByte(t *testing.T) {
	for name, c := range map[string]struct {
		content, old, new string
		all               bool
		want              string
	}{
		"no final newline":       {"a\nb", "b", "$1", false, "a\n$1"},
		"deletion":               {"a", "a", "", false, ""},
		"BOM and legacy bytes":   {"\uFEFFcaf\xe9 日本\xff", "日本", "中文", false, "\uFEFFcaf\xe9 中文\xff"},
		"LF for CRLF":            {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", false, "x\r\ny\r\nz\r\nc\r\n"},
		"one line becomes two":   {"a\r\nb\r\n", "a", "x\ny", false, "x\r\ny\r\nb\r\n"},
		"from a line ending":     {"a\r\nb\r\n", "\nb", "", false, "a\r\n"},
		"unended last line":      {"a\r\nb", "b", "b\nc", false, "a\r\nb\r\nc"},
		"new has CRLF already":   {"a\r\n", "a", "x\r\ny", false, "x\r\ny\r\n"},
		"mixed endings":          {"a\r\na\na\r\n", "a", "x\ny", true, "x\r\ny\r\nx\ny\nx\r\ny\r\n"},
		"a lone CR is no ending": {"a\rb\r\r\nc", "c", "d", false, "a\rb\r\r\nd"},
		"CR spelled out":         {"a\r\nb\r\n", "\r\n", "\n", true, "a\nb\n"},
		"all, from the left":     {"aaaaa", "aa", "a", true, "aaa"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := holding(t, c.content)
			succeed(t, dir, "edit_file", object{"path": "f", "old": c.old, "new": c.new, "replace_all": c.all})
			equal(t, testkit.Read(dir, "f"), c.want)
		})
	}
}

func TestEditSaysWhatItDid(t *testing.T) {
	dir := holding(t, "a\nb\na\n")
	equal(t, succeed(t, dir, "edit_file", `{"path":"f","old":"b","new":"a"}`), "replaced the text at line 2 of f\n")
	equal(t, succeed(t, dir, "edit_file", `{"path":"f","old":"a","new":"b","replace_all":true}`), "replaced the text 3 times in f\n")
}

func TestEditRefusals(t *testing.T) {
	for _, c := range []struct{ content, old, want string }{
		{"a\nb\na\n", "a", "occurs 2 times, on lines 1, 3: include more"},
		{"aaa", "aa", "occurs 2 times, on line 1:"},
		{"\n\n\n", "\n\n", "occurs 2 times, on lines 1, 2:"},
		{"a\nb\na\r\nb", "a\nb", "occurs 2 times, on lines 1, 3:"},
		{strings.Repeat("a\n", 2000), "a", "over 1000 times, on lines 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, …:"},
		{"a", "b", "does not occur in it: read the file again"},
		{"a", "1\ta", "leave out the number"},
		{"\tif x {", "  if x {", "other white space"},
		{"caf\xe9", "caf\uFFFD", "not UTF-8"},
		{"\xff\xfea\x00", "a", "UTF-16"},
		{"a\x00", "a", "binary"},
	} {
		dir := holding(t, c.content)
		refuse(t, dir, "edit_file", object{"path": "f", "old": c.old, "new": "z"}, c.want)
		equal(t, testkit.Read(dir, "f"), c.content)
	}
}

func TestEditCreatesNothing(t *testing.T) {
	dir := testkit.Dir(t, "")
	for _, path := range []string{"f", "a/f"} {
		refuse(t, dir, "edit_file", object{"path": path, "old": "a", "new": "b"}, "does not exist")
	}
	equal(t, entries(t, dir), nil)
}

func TestEditSizeLimit(t *testing.T) {
	dir := holding(t, strings.Repeat("a", 100_000))
	refuse(t, dir, "edit_file", object{"path": "f", "old": "a", "new": strings.Repeat("b", 100_000), "replace_all": true}, "up to 32 MiB")
	must(t, os.Truncate(dir+"/f", maxEdit+1))
	refuse(t, dir, "edit_file", `{"path":"f","old":"a","new":"b"}`, "up to 32 MiB")
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	var todo strings.Builder
	for i := range 24 {
		fmt.Fprintf(&todo, "todo %d\n", i)
	}
	dir := holding(t, todo.String())
	link(t, dir, map[string]string{"alias": "f"})
	var editors sync.WaitGroup
	for i := range 24 {
		editors.Go(func() {
			input := object{"path": []string{"f", "alias"}[i%2], "old": fmt.Sprintf("todo %d\n", i), "new": fmt.Sprintf("done %d\n", i)}
			if _, err := call(t.Context(), dir, "edit_file", input); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	equal(t, testkit.Read(dir, "f"), strings.ReplaceAll(todo.String(), "todo", "done"))
}
