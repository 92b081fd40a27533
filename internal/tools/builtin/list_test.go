package builtin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const project = `
-- .git/config --
needle
-- .gitignore --
*.log
-- debug.log --
needle
-- node_modules/x/index.js --
needle
-- src/a.go --
hay
Needle <&>
-- src/deep/b.txt --
needle
`

func TestList(t *testing.T) {
	dir := testkit.Dir(t, project)
	equal(t, succeed(t, dir, "list_files", `{}`), ".gitignore\nnode_modules/\nsrc/\nsrc/a.go\nsrc/deep/\n")
	equal(t, succeed(t, dir, "list_files", `{"depth":1.0}`), ".gitignore\nnode_modules/\nsrc/\n")
	link(t, dir, map[string]string{"alias": dir + "/src"})
	equal(t, succeed(t, dir, "list_files", `{"path":"alias"}`), "src/a.go\nsrc/deep/\nsrc/deep/b.txt\n")
	equal(t, succeed(t, dir, "list_files", `{"path":"src/a.go"}`), "src/a.go\n")
	refuse(t, dir, "list_files", `{"path":"absent"}`, `cannot list "absent": it does not exist`)
	testkit.Contains(t, succeed(t, testkit.Dir(t, ""), "list_files", `{}`), "the folder is empty")
}

func TestANameCannotForgeALine(t *testing.T) {
	dir := testkit.Dir(t, "")
	for _, name := range []string{`"a"`, "[cut]", "[id].tsx", "a\nb", "a\u2028b", "日本 語"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	equal(t, succeed(t, dir, "list_files", `{}`), `"\"a\""
"[cut]"
[id].tsx
"a\nb"
"a\u2028b"
日本 語
`)
}

func TestALongListSaysThatItIsCut(t *testing.T) {
	dir := holding(t, "")
	for i := range maxEntries {
		must(t, os.Link(dir+"/f", fmt.Sprint(dir, "/", i)))
	}
	list := succeed(t, dir, "list_files", `{}`)
	equal(t, strings.Count(list, "\n"), 2001)
	testkit.Contains(t, list, "\n[cut at 2000 paths: ")
}

func TestSearch(t *testing.T) {
	dir := testkit.Dir(t, project)
	link(t, dir, map[string]string{"alias": dir + "/src/deep"})
	const a, b = `{"path":"src/a.go","line":2,"text":"Needle <&>"}`, `{"path":"src/deep/b.txt","line":1,"text":"needle"}`
	for input, want := range map[string]string{
		`{"pattern":"needle"}`:                    `{"hits":[` + b + `],"truncated":false}`,
		`{"pattern":"needle","ignore_case":true}`: `{"hits":[` + a + `,` + b + `],"truncated":false}`,
		`{"pattern":"eedle","max_hits":1.0}`:      `{"hits":[` + a + `],"truncated":true}`,
		`{"pattern":"eedle","glob":"*.go"}`:       `{"hits":[` + a + `],"truncated":false}`,
		`{"pattern":"eedle","root":"alias"}`:      `{"hits":[` + b + `],"truncated":false}`,
		`{"pattern":"eedle","root":"src/a.go"}`:   `{"hits":[` + a + `],"truncated":false}`,
		`{"pattern":"thread"}`:                    `{"hits":[],"truncated":false}`,
	} {
		result, err := call(t.Context(), dir, "search", input)
		must(t, err)
		equal(t, result.Text(), want)
		equal(t, string(result.Structured), want)
	}
}

func TestSearchSaysWhyItCannotSearchItsRoot(t *testing.T) {
	for content, want := range map[string]string{"x\x00": "it is binary",
		"\xff\xfex\x00": "it is UTF-16", "\xfe\xff\x65\xe5": "it is UTF-16"} {
		dir := holding(t, content)
		refuse(t, dir, "search", `{"pattern":"x","root":"f"}`, `cannot search "f": `+want)
		equal(t, succeed(t, dir, "search", `{"pattern":"."}`), `{"hits":[],"truncated":false}`)
	}
	dir := testkit.Dir(t, "")
	must(t, syscall.Mkfifo(dir+"/pipe", 0o644))
	refuse(t, dir, "search", `{"pattern":"x","root":"pipe"}`, "it is a pipe")
}
