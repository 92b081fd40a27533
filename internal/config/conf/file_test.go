package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t testing.TB, name, content string) *File {
	t.Helper()
	return Read(write(t, t.TempDir(), name, content), Workspace)
}

// wantValue checks that a file has no problem, and holds the value that want spells as compact JSON.
func wantValue(t *testing.T, f *File, want string) {
	t.Helper()
	if got := string(f.Root.JSON()); got != want || len(f.Problems) > 0 {
		t.Errorf("got %s, with the problems %+v\nwant %s", got, messages(f), want)
	}
}

// wantProblem checks that a file has exactly one problem.
func wantProblem(t *testing.T, f *File, line int, part string) {
	t.Helper()
	if len(f.Problems) != 1 || f.Problems[0].Line != line || !strings.Contains(f.Problems[0].Message, part) {
		t.Errorf("got the problems %.600q\nwant one, on line %d, with %q", messages(f), line, part)
	}
}

func messages(f *File) string {
	var lines []string
	for _, p := range f.Problems {
		lines = append(lines, fmt.Sprintf("%d: %s", p.Line, p.Message))
	}
	return strings.Join(lines, "\n")
}

func TestWaysOfSavingGiveOneValue(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	ways := map[string]func(string) string{
		"plain":            func(s string) string { return s },
		"BOM":              func(s string) string { return "\ufeff" + s },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	}
	files := map[string]string{
		"a.json": "{ // a comment\n/* and\nanother */ \"script\": \"a\\nb\\n\",\n\"words\": [\"café 🙂\", \"//\",],\n} // the last\n",
		"a.yaml": "script: | # a comment\n  a\n  b\nwords: [café 🙂, //,]\n# the last\n",
	}
	for way, save := range ways {
		for name, content := range files {
			t.Run(way+"/"+name, func(t *testing.T) {
				f := read(t, name, save(content))
				wantValue(t, f, `{"script":"a\nb\n","words":["café 🙂","//"]}`)
				if line := f.Root.Get("words").Origin().Line; line != 4 {
					t.Errorf("words is on line %d, want 4", line)
				}
			})
		}
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	wantProblem(t, read(t, "latin1.yaml", "a: 1\nb: caf\xe9\n"), 2, "save the file as UTF-8")
	wantProblem(t, read(t, "utf16-without-bom.json", "{\x00}\x00"), 1, "save the file as UTF-8")
}

func TestEmptyFilesSayNothing(t *testing.T) {
	for name, contents := range map[string][]string{
		"a.json": {"", " \r\n", "\ufeff", "// nothing", "/* yet */\n", "null"},
		"a.yaml": {"", " \r\n", "\ufeff", "# nothing", "---\n", "---\n...\n"},
	} {
		for _, content := range contents {
			f := read(t, name, content)
			if section, _ := f.Section("hooks"); section != nil || f.Path == "" || len(f.Problems) > 0 {
				t.Errorf("%s with %q: got %+v", name, content, f)
			}
		}
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	for _, missing := range []string{dir, filepath.Join(dir, "absent"), write(t, dir, "file", "")} {
		if f := Find(missing, "hooks", Global); f.Path != "" || len(f.Problems) > 0 {
			t.Errorf("in %s: got %+v, want no file", missing, f)
		}
	}
	write(t, dir, "hooks.yml", "a: 1")
	wantValue(t, Find(dir, "hooks", Global), `{"a":1}`)

	json := write(t, dir, "hooks.json", "")
	f := Find(dir, "hooks", Global)
	wantProblem(t, f, 0, "hooks.yml is also here")
	if got := f.Problems[0].Origin; got != (Origin{Global, json, 0}) {
		t.Errorf("the problem is at %+v, want %s", got, json)
	}
}

func TestWhatIsNotAFileIsBrokenRatherThanMissing(t *testing.T) {
	for name, c := range map[string]struct {
		create func(path string) error
		want   string
	}{
		"FIFO":          {func(path string) error { return syscall.Mkfifo(path, 0o600) }, "not a regular file"},
		"folder":        {func(path string) error { return os.Mkdir(path, 0o700) }, "not a regular file"},
		"dangling link": {func(path string) error { return os.Symlink("absent", path) }, "no such file"},
		"looping link":  {func(path string) error { return os.Symlink(path, path) }, "symbolic links"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := c.create(filepath.Join(dir, "hooks.yaml")); err != nil {
				t.Fatal(err)
			}
			wantProblem(t, Find(dir, "hooks", Workspace), 0, c.want)
		})
	}
}

func TestSizeLimit(t *testing.T) {
	full := strings.Repeat(" ", maxSize-2) + "{}"
	wantValue(t, read(t, "a.json", full), "{}")
	wantProblem(t, read(t, "a.json", full+" "), 0, "limit of 4 MiB")
}

func TestSchemaVersion(t *testing.T) {
	for _, version := range []string{"1", "1.0", `"1"`} {
		f := read(t, "a.yaml", "hooks: [x]\npass_env: [GO*]\nschema: "+version)
		if section, passEnv := f.Section("hooks"); len(section.Items()) != 1 || fmt.Sprint(passEnv) != "[GO*]" || len(f.Problems) > 0 {
			t.Errorf("schema %s: got %s, %v and the problems %q", version, section.JSON(), passEnv, messages(f))
		}
	}
	for content, want := range map[string]string{
		"hooks: []":   `add "schema": 1`,
		"schema: 2":   "2 is not a version",
		"schema: 1.1": "1.1 is not a version",
		"schema: [1]": "found a list",
		"- schema: 1": "expected an object",
	} {
		f := read(t, "a.yaml", content)
		f.Section("hooks")
		wantProblem(t, f, 1, want)
	}
}
