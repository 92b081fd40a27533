package builtin

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// refuseAll checks that no file tool takes a path.
func refuseAll(t *testing.T, dir, path, words string) {
	t.Helper()
	refuse(t, dir, "read_file", object{"path": path}, words)
	refuse(t, dir, "list_files", object{"path": path}, words)
	refuse(t, dir, "search", object{"pattern": "x", "root": path}, words)
	refuseWrites(t, dir, path, words)
}

func refuseWrites(t *testing.T, dir, path, words string) {
	t.Helper()
	refuse(t, dir, "write_file", object{"path": path, "content": "changed"}, words)
	refuse(t, dir, "edit_file", object{"path": path, "old": "kept", "new": "changed"}, words)
}

func TestPathsThatStayInside(t *testing.T) {
	dir := testkit.Dir(t, "-- a/b/other --\n-- a/f --\n")
	alias := filepath.Join(filepath.Dir(dir), "alias")
	link(t, dir, map[string]string{"rel": "a/f", "abs": dir + "/a/f", "chain": "rel", "deep": "a/b", "a/b/up": "../f", "../alias": dir})
	for _, path := range []string{"a/f", "./a//f", dir + "/a/f", alias + "/a/f", "../my repo/a/f",
		"rel", "abs", "chain", "deep/../f", "deep/up"} {
		succeed(t, dir, "write_file", object{"path": path, "content": "by " + path})
		succeed(t, dir, "edit_file", object{"path": path, "old": "by ", "new": "through "})
		equal(t, testkit.Read(dir, "a/f"), "through "+path)
		equal(t, succeed(t, dir, "read_file", object{"path": path}), "1\tthrough "+path+"\n")
	}
	target, _ := os.Readlink(filepath.Join(dir, "rel"))
	equal(t, target, "a/f")
}

func TestADanglingLinkIsWrittenThrough(t *testing.T) {
	dir := testkit.Dir(t, "")
	link(t, dir, map[string]string{"later": "new/f"})
	refuse(t, dir, "read_file", `{"path":"later"}`, `"later": it does not exist`)
	succeed(t, dir, "write_file", `{"path":"later","content":"x"}`)
	equal(t, testkit.Read(dir, "new/f"), "x")
}

func TestPathsThatLeadOutside(t *testing.T) {
	dir := testkit.Dir(t, "-- ../my repo 2/f --\nkept\n")
	outside := dir + " 2"
	link(t, dir, map[string]string{"file": outside + "/f", "absent": outside + "/absent", "folder": "../my repo 2", "chain": "file"})
	for _, path := range []string{
		"file", "absent", "chain", "folder/f", "folder/new/f", "folder/../x", "folder/f/x", "..", "../my repo 2/f", outside + "/f",
	} {
		refuseAll(t, dir, path, "leads outside the workspace")
	}
	equal(t, testkit.Read(outside, "f"), "kept\n")
	equal(t, entries(t, outside), []string{"f"})
	equal(t, entries(t, filepath.Dir(dir)), []string{"my repo", "my repo 2"})
}

func TestPathsThatLeadNowhere(t *testing.T) {
	dir := holding(t, "kept")
	link(t, dir, map[string]string{"loop": "loop"})
	for path, words := range map[string]string{
		"loop":                     "too many levels",
		"f/x":                      "goes through a file",
		"f/":                       "goes through a file",
		"f/../f":                   "goes through a file",
		"absent/../f":              "does not exist",
		"f\x00":                    "NUL",
		strings.Repeat("n", 300):   "too long",
		strings.Repeat("n/", 3000): "too long",
	} {
		refuseAll(t, dir, path, words)
	}
	equal(t, entries(t, dir), []string{"f", "loop"})
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	dir := testkit.Dir(t, "-- folder/f --\n")
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o644))
	for path, words := range map[string]string{"pipe": "only regular files", "folder": "it is a folder", ".": "it is a folder"} {
		refuse(t, dir, "read_file", object{"path": path}, words)
		refuseWrites(t, dir, path, words)
	}
	refuseWrites(t, dir, "new/", "it is a folder")
	equal(t, succeed(t, dir, "search", `{"pattern":"x"}`), `{"hits":[],"truncated":false}`)
	equal(t, entries(t, dir), []string{"folder", "pipe"})
}

func TestProtectedNames(t *testing.T) {
	dir := testkit.Dir(t, "-- .git/config --\nkept\n-- .basis/hooks.yaml --\nkept\n-- sub/.git --\nkept\n-- script --\nkept\n")
	link(t, dir, map[string]string{"config": ".git/config", "policy": ".basis", "servers": ".mcp.json", ".git/hook": "../script"})
	for _, path := range []string{
		".git/config", ".git/new/f", ".GIT/config", "sub/.git", "new/.Git/config",
		"sub/../.git/config", dir + "/.git/config", "config", ".git/hook",
	} {
		refuseWrites(t, dir, path, "never change .git")
	}
	for _, path := range []string{".basis/hooks.yaml", ".Basis/tools.yaml", "policy/new", "sub/.basis/hooks.yaml"} {
		refuseWrites(t, dir, path, "never change .basis")
	}
	for _, path := range []string{".mcp.json", ".MCP.json", ".mcp.json/f", "servers"} {
		refuseWrites(t, dir, path, "never change .mcp.json")
	}
	equal(t, entries(t, dir), []string{".basis", ".git", "config", "policy", "script", "servers", "sub"})
	equal(t, succeed(t, dir, "read_file", `{"path":".basis/hooks.yaml"}`), "1\tkept\n")
	for _, path := range []string{".gitignore", ".github/ci.yml", "a.git/f", ".basis.md", ".git/../f"} {
		succeed(t, dir, "write_file", object{"path": path, "content": ""})
	}
}

func TestProtectedFilesThatLiveElsewhere(t *testing.T) {
	dir := testkit.Dir(t, "-- conf/basis/tools.yaml --\nkept\n-- hooks.yaml --\nkept\n")
	link(t, dir, map[string]string{
		".basis": "conf/basis", "conf/basis/hooks.yaml": "../../hooks.yaml", "conf/basis/self": ".",
		".mcp.json": dir + "/conf/absent.json", ".git": "store",
	})
	for _, path := range []string{".basis/tools.yaml", "conf/basis/tools.yaml", "CONF/Basis/new",
		"hooks.yaml", ".mcp.json", "conf/absent.json", "store/config"} {
		refuseWrites(t, dir, path, "never change")
	}
	succeed(t, dir, "write_file", `{"path":"conf/basis.md","content":""}`)
}
