package copies

import (
	"bufio"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/process/git"
)

func FuzzSpecStaysUnderItsPrefix(f *testing.F) {
	for _, seed := range []string{
		"https://git.example/team/app.git", "HTTPS://me:pw@GIT.example:443/team/a%20b", "https://git.example/team/%2e%2e/other",
		"https://git.example@other.example/team/a", "git@git.example:team/app", "ext::sh -c x",
		"-oProxyCommand=x:y", "demo:notes-api", "file:///a/../b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text, "")
		if err != nil || s.Kind != Git {
			return
		}
		if again, err := Parse(s.source, ""); err != nil || again.Kind != Git || again.login != nil || strings.HasPrefix(s.source, "-") {
			t.Fatalf("git is given %q, which reads as %+v, %v", s.source, again, err)
		}
		if _, err := s.Within(nil, []string{"https://git.example/team"}); err != nil {
			return
		}
		if u, err := url.Parse(s.source); err != nil || u.Scheme != "https" || u.Host != "git.example" ||
			!strings.HasPrefix(path.Clean(u.Path)+"/", "/team/") {
			t.Errorf("%q was let through", s.source)
		}
	})
}

func FuzzListingWritesOnlyInside(f *testing.F) {
	const folder, file, link = "d", "f", "l"
	for _, seed := range [][]string{
		{folder + "a", file + "a/b"}, {link + "up", file + "up/out"}, {folder + "..", file + "../out"},
		{folder + ".GIT", file + ".GIT/config"}, {link + "a", folder + "a", file + "a/b"}, {"ssub", file + "c"},
	} {
		f.Add(strings.Join(seed, "\x00") + "\x00")
	}
	f.Fuzz(func(t *testing.T, entries string) {
		parent := t.TempDir()
		work := filepath.Join(parent, "work")
		must(t, os.Mkdir(work, 0o700))
		out := newSink(t.Context(), "source", Options{MaxBytes: 100, MaxFiles: 5}, []string{work})
		l := listing{out: out}
		for entry := range strings.SplitSeq(entries, "\x00") {
			modes := map[byte]fs.FileMode{'d': fs.ModeDir | 0o755, 'l': fs.ModeSymlink, 's': fs.ModeIrregular}
			if entry == "" || l.add(git.Object{Path: entry[1:], Mode: modes[entry[0]], Size: 2}) != nil {
				break
			}
		}
		for _, o := range l.objects {
			switch o.Mode.Type() {
			case fs.ModeDir:
				_ = out.Folder(o.Path, 0o755)
			case fs.ModeSymlink:
				_ = out.Link(o.Path, "..")
			default:
				_ = out.File(o.Path, 0o644, 2, strings.NewReader(".."))
			}
		}
		_ = out.close()
		beside, err := os.ReadDir(parent)
		_, noGit := os.Lstat(filepath.Join(work, ".git"))
		if err != nil || len(beside) != 1 || noGit == nil || out.Files > 5 {
			t.Errorf("%d files; beside the copy: %v, %v; its .git: %v", out.Files, beside, err, noGit)
		}
	})
}

func FuzzGitAppliesThePatch(f *testing.F) {
	f.Add("a b\"é", "1\n2\n3\n4\n5\n6\n7\n8\n9\n", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9")
	f.Add("f", "a\r\n-- b\n", "\\ No newline at end of file\n")
	f.Add("f", "", "\x00\x01")
	f.Fuzz(func(t *testing.T, name, before, after string) {
		if name = "f" + name; len(name) > 100 || strings.ContainsAny(name, "/\\\x00") || before == after {
			return
		}
		dir, effort := t.TempDir(), 1000
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(before), 0o644))
		var patch strings.Builder
		w := bufio.NewWriter(&patch)
		writeChange(w, change{path: name, before: version{mode: 0o100644, text: before}, after: version{mode: 0o100644, text: after}},
			&effort)
		must(t, w.Flush())
		runGit(t, dir, patch.String(), "apply", "--whitespace=nowarn")
		got, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		equal(t, string(got), after)
	})
}
