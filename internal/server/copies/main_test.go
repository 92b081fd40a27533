package copies

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var must = testkit.Must

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%.4000s", diff)
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if _, ok := errors.AsType[*Refusal](err); !ok {
		t.Fatalf("got %v, want a refusal with %q", err, words)
	}
	testkit.Contains(t, err.Error(), words...)
}

func set[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// unprivileged gives up root for a test, since no mode stops root.
func unprivileged(t *testing.T) {
	if os.Geteuid() == 0 {
		must(t, syscall.Seteuid(65534))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
}

func spec(t *testing.T, text, ref string) Spec {
	t.Helper()
	s, err := Parse(text, ref)
	must(t, err)
	return s
}

// made is the outcome of Make.
type made struct {
	Report
	work, snapshot string
	err            error
}

// try calls Make, and checks what holds for every source: two equal folders, or none.
func try(t *testing.T, s Spec, o Options) made {
	t.Helper()
	data := t.TempDir()
	t.Cleanup(func() { must(t, Remove(data)) })
	m := made{work: data + "/work/s1", snapshot: data + "/snapshots/s1"}
	if m.Report, m.err = Make(t.Context(), s, m.work, m.snapshot, o); m.err == nil {
		equal(t, contents(t, m.snapshot), contents(t, m.work))
	} else if left, _ := filepath.Glob(data + "/*/*"); left != nil {
		t.Fatalf("%v, and it left %q", m.err, left)
	}
	return m
}

func mustMake(t *testing.T, s Spec) made {
	t.Helper()
	m := try(t, s, Options{})
	must(t, m.err)
	return m
}

// contents is a tree as git sees it: text by path, after "x " for a program and "-> " for a link.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		switch name := strings.TrimPrefix(path, dir+"/"); {
		case err != nil || info.IsDir():
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(path)
			all[name] = "-> " + target
		case !info.Mode().IsRegular():
			all[name] = "special"
		case info.Mode()&0o100 != 0:
			all[name] = "x " + testkit.Read(path)
		default:
			all[name] = testkit.Read(path)
		}
		return err
	}))
	return all
}

// plant is the reverse of contents.
func plant(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else if program, ok := strings.CutPrefix(text, "x "); ok {
			must(t, os.WriteFile(path, []byte(program), 0o755))
		} else if text == "special" {
			must(t, syscall.Mkfifo(path, 0o644))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return dir
}

type files = map[string]string

func folderOf(t *testing.T, f files) string { return plant(t, testkit.Dir(t, ""), f) }

func numbered(format string, n int) files {
	f := files{}
	for i := range n {
		f[fmt.Sprintf(format, i)] = ""
	}
	return f
}

func runGit(t *testing.T, dir, stdin string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + os.TempDir()}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v: %.2000s\n%.3000q", args, err, &stderr, stdin)
	}
	return strings.TrimSpace(string(out))
}
