//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestTheResidentHookExamples(t *testing.T) {
	u, dir := newUser(t), testkit.Dir(t, "-- notes.txt --\nkey tok_0123456789 ends\n")
	must(t, os.CopyFS(filepath.Join(dir, ".basis"), os.DirFS(ours(t, "../../../examples/hooks"))))
	u.basisd(t, "trust", "--yes", "-C", dir)
	s := spawn(t, u.command(t, filepath.Join(installed, "basisd"), "mcp", "--builtins", "-C", dir))

	// One session, so that each hook's process has to answer again and again.
	for _, c := range []struct{ tool, input, want string }{
		{"execute", `{"argv": ["git", "--version"]}`, "git version"},
		{"execute", `{"argv": ["git", "commit", "--no-verify"]}`, `denied by hook "guard": Let git's hooks run`},
		{"read_file", `{"path": "notes.txt"}`, "1\tkey [redacted] ends\n"},
		{"search", `{"pattern": "^key"}`, `"text":"key [redacted] ends"`},
	} {
		got, err := s.call(c.tool, c.input)
		must(t, err)
		testkit.Contains(t, fmt.Sprint(got), c.want)
	}
}
