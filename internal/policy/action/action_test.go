package action

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/tool"
)

// workspace makes the root HOME/repo, and returns it.
func workspace(t testing.TB) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	t.Setenv("HOME", home)
	root := home + "/repo"
	must(os.MkdirAll(root+"/src/deep", 0o777))
	for _, name := range []string{".env", "src/a.go", "src/b.go", "src/.hidden.go"} {
		must(os.WriteFile(root+"/"+name, nil, 0o666))
	}
	for link, target := range map[string]string{"link": ".env", "deep": "src/deep",
		"out": home, "dangling": "../new/file", "loop": "loop"} {
		must(os.Symlink(target, root+"/"+link))
	}
	must(syscall.Mkfifo(root+"/fifo", 0o666))
	return root
}

// files writes an action's paths as <read, >written and !removed, with ^ for the home folder.
func files(a Action) string {
	var all []string
	for i, paths := range [][]string{a.Reads, a.Writes, a.Removes} {
		for _, p := range paths {
			all = append(all, "<>!"[i:i+1]+strings.Replace(p, os.Getenv("HOME"), "^", 1))
		}
	}
	return strings.Join(all, " ")
}

func TestPlans(t *testing.T) {
	root := workspace(t)
	for _, c := range []struct {
		plan        tool.Plan
		kind, files string
		opaque      bool
	}{
		{tool.Plan{Reads: []string{root + "/link", "src/*.go", "$x"}}, "read", "<.env <src/*.go <$x", false},
		{tool.Plan{Reads: []string{"deep/../x"}}, "read", "<src/x <x", false},
		{tool.Plan{Reads: []string{root + "sitory"}}, "read", "<^/repository", false},
		{tool.Plan{Reads: []string{"."}, Searches: true}, "search", "<.", false},
		{tool.Plan{Reads: []string{"a"}, Writes: []string{"dangling"}}, "write", "<a >^/new/file", false},
		{tool.Plan{Command: []string{"cat", "~", "*.go", "$HOME"}, Dir: "src"}, "shell", "<src/~ <src/*.go <src/$HOME", false},
		{tool.Plan{Command: []string{"rm", "-r", "${DIR}/.."}, Masked: true}, "shell", ">${DIR}/.. !${DIR}/..", false},
		{tool.Plan{Command: []string{"${TOOL}"}, Masked: true}, "shell", "", true},
		{tool.Plan{Command: []string{"${BIN}/cat", "a"}, Masked: true}, "shell", "<a", false},
		{tool.Plan{Command: []string{"sh", "-c", "echo ${TEXT}"}, Masked: true}, "shell", "", true},
		{tool.Plan{Command: []string{"sh", "-c", "echo ${USER}"}}, "shell", "", false},
		{tool.Plan{Reads: []string{root + "/.en*", "**/b.go"}, Globs: true}, "read", "<.en* <**/b.go <.env <src/b.go", false},
		{tool.Plan{Reads: []string{"{*ENV,x}"}, Globs: true}, "read", "<{*ENV,x} <.env", false},
		{tool.Plan{Reads: []string{"SRC/.Hidden.go"}, Globs: true}, "read", "<SRC/.Hidden.go <src/.hidden.go", false},
		{tool.Plan{Reads: []string{"{src/a,none}.go"}, Globs: true}, "read", "<{src/a,none}.go <src/a.go", false},
		{tool.Plan{Reads: []string{"."}, Searches: true, Filters: []string{".env*"}}, "search", "<. <**/.env* <**/.env <.env", false},
		{tool.Plan{Shell: "ls", Opaque: true}, "shell", "", true},
		{tool.Plan{Shell: "cat ../.env", Dir: root + "/src"}, "shell", "<.env", false},
	} {
		if a := Of(c.plan, root); a.Kind != c.kind || files(a) != c.files || a.Opaque != c.opaque {
			t.Errorf("%+v\n\tgot %s %q opaque=%v, want %s %q opaque=%v", c.plan, a.Kind, files(a), a.Opaque, c.kind, c.files, c.opaque)
		}
	}
}

func TestAnEmptyPlanHasEmptyLists(t *testing.T) {
	got, _ := json.Marshal(Of(tool.Plan{}, "/"))
	want := `{"kind":"other","commands":[],"reads":[],"writes":[],"removes":[],"opaque":false,"hosts":[],"env":[]}`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFiles(t *testing.T) {
	root := workspace(t)
	for text, want := range map[string]string{
		`x <a >b 2>>c &>d <>e >&f`:                        "<a <e >b >c >d >e >f",
		`x >/dev/null 2>&1 >&- </dev/stdin >/dev/fd/3`:    "",
		`cat - a ./a -- -n <(x)`:                          "<a <-n",
		`cat ~/a "$HOME/b" ${PWD}/c "~" $x/../d e/$x/.`:   "<^/a <^/b <c <~ <$x/../d <e/$x/.",
		`cat .en* src/*.go 'src/*' no* s[!x]c/a.g?`:       "<.env <src/a.go <src/b.go <src/* <no*",
		`cat fifo/* */b.go`:                               "<fifo/* <src/b.go",
		`cat link out/x/y deep/../a.go loop`:              "<.env <^/x/y <src/a.go <loop",
		`cd src; cat a; (cd /; cat b); cat c`:             "<src/a </b <src/c",
		`cd src | x; cd src & echo $(cd src); cat a`:      "<a",
		`pushd src; cat a; popd; cat b; cd -; cat c`:      "<src/a <b <src/c",
		`cd deep; cd ..; cat a; cd; cat b`:                "<a <^/b",
		`cd $x; cat a ~/b`:                                "<$x/a <^/b <a",
		`cd src >a; sh -c 'cd ..'; env -C deep cat b`:     "<src/deep/b >a",
		`rm link; rm -r out; rm -fr out/`:                 ">link >out >^ !out !^",
		`rm src/*.go -R`:                                  ">src/a.go >src/b.go >src/*.go !src/a.go !src/b.go !src/*.go",
		`grep -A 3 x a; grep -e x b; grep -fc d`:          "<a <b <c <d",
		`sed s/a/b/ a; sed -i.bak -e x b; sed -i '' x c`:  "<a <b <c >b >c",
		`head -n 5 a; awk -F , x b; dd if=c of=d`:         "<a <b <c >d",
		`cp a b; cp c src; cp -t x d; mv e f/`:            "<a <c <d >b >src/c >x/d >f/e >e",
		`ln -s a link; chmod 600 b; chmod -x c`:           ">link >b >c",
		`git -C src rm -r a; git rm --cached b`:           ">src/a !src/a",
		`. a; bash b c`:                                   "<a <b",
		`find src -delete; find -name '*.o' -delete`:      ">src >**/*.o !src !**/*.o",
		`find a b -mtime 1 -exec cat {} +`:                "<a/**/* <b/**/*",
		`find a -name x | xargs cat; ls | xargs -I% rm %`: "<a/**/x >$input",
	} {
		if got := files(Of(tool.Plan{Shell: text}, root)); got != want {
			t.Errorf("%s\n\tgot  %s\n\twant %s", text, got, want)
		}
	}
}

func FuzzOf(f *testing.F) {
	root := workspace(f)
	for _, text := range slices.Concat(
		keys(commandCases), keys(variableCases), keys(fileCases), keys(wrapperCases), keys(hostCases), keys(inlineCases),
	) {
		f.Add(text)
	}
	for _, text := range opaqueCases {
		f.Add(text)
	}
	f.Add(`cd src; cp -t x *.go ~/a; find . -name x | xargs -I{} rm -r {} >$x/..; dd if=$x`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, plan := range []tool.Plan{{Shell: text}, {Command: strings.Split(text, " ")}} {
			a := Of(plan, root)
			if slices.ContainsFunc(a.Commands, func(c []string) bool { return len(c) == 0 }) {
				t.Errorf("a command has no program: %q", a.Commands)
			}
			for _, p := range a.Removes {
				if !slices.Contains(a.Writes, p) {
					t.Errorf("%q is removed but not written", p)
				}
			}
		}
	})
}

func BenchmarkOf(b *testing.B) {
	root := workspace(b)
	for name, plan := range map[string]tool.Plan{
		"empty": {},
		"argv":  {Command: []string{"go", "test", "./..."}},
		"shell": {Shell: `cd src && grep -n "func " a.go | head -5 > out.txt`},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Of(plan, root)
			}
		})
	}
}
