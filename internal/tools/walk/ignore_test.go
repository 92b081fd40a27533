package walk

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func git(t *testing.T, root *os.Root, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = root.Name(), append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.Output()
	must(t, err)
	return string(out)
}

// agreesWithGit tries each ignore file in turn at the top of a tree, whose other ignore files next may change.
func agreesWithGit(t *testing.T, files map[string]string, texts []string, next func(*os.Root) string) {
	root := tree(t, files)
	git(t, root, "init", "--quiet", "--template=")
	must(t, root.Mkdir(".git/info", 0o755))
	for _, text := range texts {
		must(t, root.WriteFile(".gitignore", []byte(text), 0o644))
		others := next(root)
		out := git(t, root, "-c", "core.ignoreCase=false", "ls-files", "-z", "--others", "--exclude-standard")
		want := slices.Sorted(strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }))
		if diff := cmp.Diff(want, visited(t, root, ".")); diff != "" {
			t.Errorf("%q%s (-git +ours):\n%s", text, others, diff)
		}
		// A walk from lower down gathers the same rules, unless its start is itself ignored.
		below := slices.DeleteFunc(want, func(path string) bool { return !strings.HasPrefix(path, "a/b/") })
		if got := visited(t, root, "a/b"); len(below) > 0 && !slices.Equal(got, below) {
			t.Errorf("%q%s from a/b: got %q, want %q", text, others, got, below)
		}
	}
}

func TestAwkwardRulesAgreeWithGit(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"x", "x.o", "Y", "x ", "x  ", " x", "x\t", "#x", "!x", "*",
		"?", "[", "]", "-", "^", `\`, `x\`, "5", ":", "é", "[x", "xy"} {
		for _, dir := range []string{"", "a/", "a/b/", "a/b/a/", "c/a/"} {
			files[dir+name] = ""
		}
	}
	texts := strings.Fields(`x /x x/ a/ /a/ a/x /a/x */x */*/x a/* a/*/ *.o x* * /* */ ** /** **/ **/x **/a/x a/** a/**/ a/**/x a/**/**/x
		**/a/** ***/x a/***/x a/**x x** a//x //x / ! #x \#x \!x !x \* \? \\ x\ x\\ a\/x ./x a/../x ? ?? a?x a[/]x ` +
		`[/x] [x [] []] [!]] [^x] [!x]
		[a-z] [z-a] [x-] [-x] [x-y-5] []-x] [\]] [\\] [4-\6] [x\-z] [é] [é][é] [[] [[:] [[::]] [[:x] [[:digit:]] [[:digit:]-x] [[:nope:]x]
		[![:alnum:]] [[:punct:]] [[:upper:][:digit:]] [[:digit:] x[[:space:]] x[[:blank:]] x[[:cntrl:]] x[[:graph:]] x[[:print:]]`)
	texts = append(texts, "x ", `x\ `, `x\  `, `x \ `, `x\\ `, " x", "x\t", "a/ ", "x\r\nY\r\n", "x\r", "x \r\n", "\uFEFFx", "\n\uFEFFx",
		"*\n!x", "*\n!*/\n!x", "a/\n!a/x", "a/*\n!a/x", "a/**\n!a/b/x", "a/**\n!a/b/\n!a/b/x", "!x\nx", "/*\n!/a\n/a/*\n!/a/b", "*\n!!x")
	agreesWithGit(t, files, texts, func(*os.Root) string { return "" })
}

func TestRandomRulesAgreeWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rules := func() (text string) {
		for range random.IntN(4) {
			var names []string
			for range 1 + random.IntN(3) {
				names = append(names,
					pick("a", "b", "ab", "*", "**", "**", "?", "a*", "*b", "*.*", "*a*b", "[ab]", "[!a]*", `\a`, "?.[a-c]"))
			}
			text += pick("", "", "!") + pick("", "", "/") + strings.Join(names, "/") + pick("", "", "/") + pick("\n", "\n", "\r\n", " \n")
		}
		return text
	}
	files := map[string]string{}
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/", "a/b/a/b/"} {
		for _, name := range []string{"c", "ab", "aab", "a.b"} {
			files[dir+name] = ""
		}
	}
	texts := make([]string, 250)
	for i := range texts {
		texts[i] = rules()
	}
	agreesWithGit(t, files, texts, func(root *os.Root) (written string) {
		for _, path := range []string{".git/info/exclude", "a/.gitignore", "a/b/.gitignore"} {
			text := rules()
			must(t, root.WriteFile(path, []byte(text), 0o644))
			written += fmt.Sprintf(", %s %q", path, text)
		}
		return written
	})
}

func TestWhereRulesComeFrom(t *testing.T) {
	root := tree(t, map[string]string{
		".gitignore": ".*\n*.o\n" + strings.Repeat("*a", 40) + "*b*a", "x.o": "", strings.Repeat("a", 99): "*",
		"inner/.git/info/exclude": "*.c", "inner/x.o": "", "inner/x.c": "",
		"linked/x": "",
	})
	must(t, root.Symlink("../"+strings.Repeat("a", 99), "linked/.gitignore"))
	if diff := cmp.Diff([]string{strings.Repeat("a", 99), "inner/x.o", "linked/x"}, visited(t, root, ".")); diff != "" {
		t.Error(diff)
	}
}
