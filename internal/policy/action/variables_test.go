package action

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/basisd/basisd/tool"
)

var variableCases = map[string]string{
	`f=.env; cat "$f"`:                                      "<.env",
	`p=a; echo > "$p"; p=b; p+=c; cat $p`:                   "<bc >a",
	`export a=x; readonly b=$a/y; cat "$b"`:                 "<x/y",
	`f=a cat "$f"; cat "$f"`:                                "<$f",
	`f=a; f=b x; (f=c); f=d | x; cat $f`:                    "<a",
	`if x; then f=a; else f=b; fi; cat $f`:                  "<a <b",
	`x && f=a; cat $f`:                                      "<a <$f",
	`f='a src/*.go'; cat $f; cat "$f"`:                      "<a <src/a.go <src/b.go <a src/*.go",
	`f=a; read f; g=b; unset g; cat $f $g`:                  "<$f <$g",
	`f=a; . ./x; cat $f`:                                    "<x <$f",
	`i=1; j=1; k=1; ((i++)); let j+=1; cat $i $j $k`:        "<$i <$j <1",
	`f=a; while x; do cat $f; f=$f/b; done`:                 "<a <a/b",
	`for f in a src/*.go; do cat "$f"; done`:                "<a <src/a.go <src/b.go",
	`for f in a b; do x && break; done; cat $f`:             "<b <a",
	`for f in src/*.go; do rm -r "$f"; done`:                ">src/a.go >src/*.go >src/b.go !src/a.go !src/*.go !src/b.go",
	`for f in $(find -name '.e*'); do cat $f; done`:         "<**/.e* <.env",
	`find -name '.e*' | while read f; do cat $f; done`:      "<**/.e* <.env",
	`f() { rm -r "$1"; }; f a`:                              ">a !a",
	`f() { rm -r "$1"; }`:                                   ">$1 !$1",
	`f() { local x=b; y=c; }; x=a; f; cat $x $y`:            "<a <c",
	`run() { "$@"; }; run cat a`:                            "<a",
	`sh -c 'cat "$1"' sh a`:                                 "<a",
	`a=x; export b=y; c=z sh -c 'cat $a $b $c'`:             "<$a <y <z",
	`env f=a sh -c 'cat $f'`:                                "<a",
	`rm -r "${OUT:-build}"; : "${o:=b}"; cat $o`:            "<b >build !build",
	`trap 'rm -r "$d"' EXIT; d=a`:                           ">a !a",
	`c() { rm -r "$d"; }; trap c EXIT; d=a`:                 ">a !a",
	`HOME=/h; cat ~/a`:                                      "</h/a",
	`c=cat; $c a; ${CAT:-cat} b; $(which cat) c`:            "<a <b <c",
	`"$(command -v cat)" a; eval "cat b"`:                   "<a <b",
	`c="cat $x"; $c a`:                                      "<$x <a",
	`echo 'cat a' | sh; echo b c | xargs cat`:               "<a <b <c",
	`d=$(mktemp -d); cd "$d"; rm -r x`:                      ">/scratch/tmp.XXXXXXXXXX/x !/scratch/tmp.XXXXXXXXXX/x",
	`cat "$TMPDIR/a" $(mktemp -t b.XX) $(mktemp c.XX)`:      "</scratch/a </scratch/b.XX <c.XX",
	`mkdir -p new; cd new; cat a`:                           "<new/a",
	`cd src; cat "$CLAUDE_PROJECT_DIR/a"`:                   "<a",
	`cd src; cat $(git rev-parse --show-toplevel || pwd)/a`: "<a",
	`cat "$(cd "$(dirname src/a.go)" && pwd)/b"`:            "<src/b",
	`cat $(realpath link) $(basename x/a.go .go) $(<b)`:     "<b <.env <a <$(<b)",
	`eval "$(ssh-agent -s)"; eval "$(pyenv init -)"`:        "",
	`source <(kubectl completion bash); . .env`:             "<.env",
	`eval "$(/opt/homebrew/bin/brew shellenv)"`:             "",
	`find a | xargs -I {} sh -c 'wc -l {}'`:                 "<a",
	`find a -exec sh -c 'rm -r "$1"' _ {} \;`:               ">a !a",
	`PWD=/h; cd src; cat $PWD/a`:                            "<src/a",
	`f=a; printf -vf b; REPLY=a; read; cat $f $REPLY`:       "<$f <$REPLY",
	`f=a; read "$n"; cat $f`:                                "<$f",
	`f=a; declare -n r=f; r=b; cat $f`:                      "<$f",
	`export d=a; sudo sh -c 'cat /$d'`:                      "</$d",
	`export d=a; sudo -E sh -c 'cat /$d'`:                   "</a",
	`export d=a; env -i e=b sh -c 'cat /$d /$e'`:            "</$d </b",
	`export d=a e=b; env -u d sh -c 'cat /$d /$e'`:          "</$d </b",
	`d=$(cd none && pwd); cat $d/a`:                         "<$d/a",
	`d=$(x && echo a || echo b); cat $d`:                    "<$d",
	`d=$([ -d x ] && echo a || echo b); cat /$d`:            "</$d",
	`f() { cat $1 /$2; }; f $x; f "$y" b`:                   "<$1 </$2 </b",
	`a=($x); cat /${a[1]}`:                                  "</${a[1]}",
	`f=a; OPTARG=a; getopts x: o "$@"; cat $f $OPTARG`:      "<a <$OPTARG",
	`parallel -q sh -c 'rm -rf {}' ::: ~`:                   ">^ !^",
}

func TestVariables(t *testing.T) {
	root := workspace(t)
	t.Setenv("TMPDIR", "/scratch")
	checkFiles(t, root, variableCases)
}

func TestManyBranchesAndRoundsStayClear(t *testing.T) {
	var branches strings.Builder
	for i := range 40 {
		fmt.Fprintf(&branches, "if x; then v%d=a; else v%[1]d=b; fi\n", i)
	}
	root := workspace(t)
	for _, text := range []string{
		branches.String() + "cat $v39",
		`for i in {1..500}; do for j in {1..500}; do echo $i $j; done; done; cat b`,
		`for d in {1..40}; do cd $d && make && cd ..; done; cat ~/repo/b`,
		`for f in {1..200} b; do cat "$f"; done`,
	} {
		if a := Of(tool.Plan{Shell: text}, root); a.Opaque || !strings.Contains(files(a)+" ", "<b ") {
			t.Errorf("%.80s: got %.200s (opaque=%v)", text, files(a), a.Opaque)
		}
	}
}

func TestArgumentsAreThoseThatBashPasses(t *testing.T) {
	root := workspace(t)
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash")
	}
	for _, text := range []string{
		`x='a  b'; e=; show $x "$x" $e "$e" p$x"q" ''$e`,
		`f=dir/a.tar.gz; show ${f%.*} ${f%%.*} ${f#*/} ${f##*.} ${f/a/b} ${f//a} ${f:4:1} ${f^^} "${f%"$f"}"`,
		`e=; x=v; show ${e:-d} "${e-d}" ${x:-d} ${x:+p} "${e:+p}" ${x:?} ${n:=z} $n`,
		`a=(x 'y z'); a+=(w); n=(); show "${a[@]}" ${a[@]} "${a[*]}" "${a[1]}" $a "${n[@]}" "p${a[@]}q" "${a[@]:1}"`,
		`set -- a 'b c' d; shift; show "$@" $1 "$2" "$3" "$*" "${@:2}"`,
		`IFS=:; p=a:b; show $p`,
		`f() { local x=$1; shift; show "$x" "$@"; }; f a 'b c'`,
		`show $(echo a b) "$(printf '%s-%s\n' a b c)" $(dirname a/b/) $(dirname a) $(dirname /a) $(basename a/b.c .c) "$(echo -e 'a\tb')"`,
		"show \"$(cat <<'E'\na $b\nE\n)\"",
	} {
		bash := exec.CommandContext(t.Context(), "bash", "-c", `show() { printf '%s,' "$@"; }; `+text)
		bash.Dir, bash.Env = root, []string{"PATH=" + os.Getenv("PATH")}
		want, err := bash.Output()
		a := Of(tool.Plan{Shell: text}, root)
		if got := strings.Join(a.Commands[len(a.Commands)-1][1:], ",") + ","; got != string(want) || err != nil {
			t.Errorf("%s\n\tgot  %q\n\twant %q (%v)", text, got, want, err)
		}
	}
}

func TestEnv(t *testing.T) {
	root := workspace(t)
	for text, want := range map[string]string{
		`TF_WORKSPACE=prod terraform apply`:           "TF_WORKSPACE=prod",
		`a=1; export B=$a C="$x/y" D; B=1 x`:          "a=1 B=1 C=$x/y",
		`sudo A=1 env B=2 x C=3; docker run -e D=4 i`: "A=1 B=2 D=4",
		`for x in a b; do E=$x y; done`:               "E=a E=b",
	} {
		if got := strings.Join(Of(tool.Plan{Shell: text}, root).Env, " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestStdin(t *testing.T) {
	root := workspace(t)
	for text, want := range map[string]string{
		"psql <<E\ndrop $x\nE":                  `map[0:"drop $x\n"]`,
		`q=a; sudo psql <<< $q; x`:              `map[0:"a\n" 1:"a\n"]`,
		`printf '%s;' a b | docker exec -i d p`: `map[1:"a;b;" 2:"a;b;"]`,
		"cat <<E | ssh h p\na\nE":               `map[0:"a\n" 1:"a\n" 2:"a\n"]`,
		`for q in a b; do echo $q | p; done`:    `map[1:"a\n" 3:"b\n"]`,
		`x | p; echo a | x | p < f`:             `map[3:"a\n"]`,
		`echo a > f | p; cat f | p`:             `map[]`,
	} {
		var got []string
		a := Of(tool.Plan{Shell: text}, root)
		for i := range a.Commands {
			if stdin, ok := a.Stdin[i]; ok {
				got = append(got, fmt.Sprintf("%d:%q", i, stdin))
			}
		}
		if got := "map[" + strings.Join(got, " ") + "]"; got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestALongValueIsNotCopiedForEachEdit(t *testing.T) {
	text := "x=" + strings.Repeat("a", 100_000) + strings.Repeat("; : ${x%a}", 2000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	Of(tool.Plan{Shell: text}, "/")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 50<<20 {
		t.Errorf("it allocated %d bytes", used)
	}
}
