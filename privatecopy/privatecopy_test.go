package privatecopy_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/privatecopy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestWorkInACopyComesOutAsAPatch(t *testing.T) {
	b := hosttest.New(t, "-- a.txt --\nold\n")
	home := filepath.Join(b.Dir, "copy") // inside its own source
	c, err := privatecopy.Make(t.Context(), b.Dir, home, privatecopy.Options{})
	testkit.Must(t, err)
	b.Builder = c.Builder(host.Sandbox{}).WithRuntimeBuilder(b.Runtime)
	b.Open().Want(host.OK, "write_file", `{"path": "a.txt", "content": "new\n"}`)
	b.Want(host.Unknown, "execute", `{"argv": ["true"]}`)

	var patch strings.Builder
	testkit.Must(t, c.Diff(t.Context(), &patch))
	testkit.Contains(t, patch.String(), "+++ b/a.txt", "-old\n+new\n")
	if files, _ := os.ReadDir(c.Dir()); len(files) != 1 || b.File("a.txt") != "old\n" {
		t.Errorf("the copy has %v, and the source %q", files, b.File("a.txt"))
	}
	testkit.Must(t, b.Close(), c.Remove())
	if _, err := os.Stat(home); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after Remove: %v", err)
	}
}

func TestARefusedSpecLeavesNothing(t *testing.T) {
	source, home := testkit.Dir(t, "-- a.txt --\nsome text\n"), filepath.Join(t.TempDir(), "copy")
	for _, c := range []struct {
		spec    string
		options privatecopy.Options
	}{
		{"demo:absent", privatecopy.Options{}},
		{source, privatecopy.Options{MaxBytes: 2}},
		{source, privatecopy.Options{Never: []string{source}}},
		{source, privatecopy.Options{Allow: &privatecopy.Sources{Roots: []string{t.TempDir()}}}},
	} {
		_, err := privatecopy.Make(t.Context(), c.spec, home, c.options)
		_, left := os.Stat(home)
		if _, refused := errors.AsType[*privatecopy.RefusedError](err); !refused || left == nil {
			t.Errorf("%+v: got %v, and of its folder %v", c, err, left)
		}
	}
	_, err := privatecopy.Make(t.Context(), "demo:notes-api", source, privatecopy.Options{})
	if !errors.Is(err, fs.ErrExist) || testkit.Read(source, "a.txt") == "" {
		t.Errorf("into a folder that exists: %v", err)
	}
}
