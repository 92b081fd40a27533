package action

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/tool"
)

// commandCases has commas between a command's arguments, and semicolons between commands.
var commandCases = map[string]string{
	`cd x && git push --force`:   "cd,x; git,push,--force",
	`env A=1 git push --force`:   "env,A=1,git,push,--force; git,push,--force",
	`bash -c 'git push --force'`: "bash,-c,git push --force; git,push,--force",
	`echo $(git push --force)`:   "git,push,--force; echo,$(git push --force)",
	`echo "git push --force"`:    "echo,git push --force",

	`a | b || (c; { d; }) & ! e`:                    "a; b; c; d; e",
	`if a; then b; else c; fi; while d; do e; done`: "a; b; c; d; e",
	`for x in $(a); do b "$x"; done; f() { c; }`:    "a; b,$x; c",
	`case $(a) in x) b;; esac; [[ $(c) ]]; time d`:  "a; b; c; d",
	"x=$(a) y=(`b`); ((1 + $(c))); : ${x:-$(d)}":    "a; b; c; d; :,${x:-$(d)}",
	`export x=$(a) y; b <(c) > >(d)`:                "a; export,x=$(a),y; d; c; b,<(c)",
	"a <<E\n$(b)\nE\nc <<'E'\n$(d)\nE":              "b; a; c",

	`g\it; $'\x67it'; "g"'it'; /usr/bin/git; $x/git`: "git; git; git; git; git",
	`a "\$x \y" '' b\ c *.go`:                        `a,$x \y,,b c,*.go`,
	`{git,push} -{f,u} {1..2} "{a,b}" {,}`:           "git,push,-f,-u,1,2,{a,b}",
	"gi\\\nt":                                        "git",

	`bash +x -o pipefail -lc 'zsh -c a'`:  "bash,+x,-o,pipefail,-lc,zsh -c a; zsh,-c,a; a",
	"sh <<'E'; b\na $x\nE":                "sh; a,$x; b",
	"sudo sh -s <<E\na \\$x\nE":           "sudo,sh,-s; sh,-s; a,$x",
	`dash <<< 'a b'`:                      "dash; a,b",
	`a | sh x.sh; sh < y.sh; python -c z`: "a; sh,x.sh; sh; python,-c,z",
	`bash -n -c a; bash +n -c b`:          "bash,-n,-c,a; bash,+n,-c,b; b",
	`trap a EXIT`:                         "trap,a,EXIT; a",

	`sudo -u me nice -n5 a`:      "sudo,-u,me,nice,-n5,a; nice,-n5,a; a",
	`timeout -s KILL 5 a -s`:     "timeout,-s,KILL,5,a,-s; a,-s",
	`env -S 'a b' c`:             "env,-S,a b,c; a,b,c",
	`command -v a; exec b`:       "command,-v,a; exec,b; b",
	`watch -n 1 'a | b'`:         "watch,-n,1,a | b; a; b",
	`flock x -c 'a b'`:           "flock,x,-c,a b; a,b",
	`su - me -c 'a b'`:           "su,-,me,-c,a b; a,b",
	`sudo --close-from 3 a b`:    "sudo,--close-from,3,a,b; 3,a,b; a,b",
	`uv run --with x a; uv sync`: "uv,run,--with,x,a; a; uv,sync",
	`npx --yes a b`:              "npx,--yes,a,b; a,b",
	`parallel -j 2 a ::: b c`:    "parallel,-j,2,a,:::,b,c; a,b; a,c",
	`parallel ::: 'a b'`:         "parallel,:::,a b; a,b",
	`xargs -n 1 a b`:             "xargs,-n,1,a,b; a,b",
	`find -exec a {} + -ok b \;`: "find,-exec,a,{},+,-ok,b,;; a,{}; b",
}

func commands(a Action) string {
	var all []string
	for _, argv := range a.Commands {
		all = append(all, strings.Join(argv, ","))
	}
	return strings.Join(all, "; ")
}

func TestCommands(t *testing.T) {
	root := workspace(t)
	for text, want := range commandCases {
		if a := Of(tool.Plan{Shell: text}, root); commands(a) != want || a.Opaque {
			t.Errorf("%s\n\tgot  %s (opaque=%v)\n\twant %s", text, commands(a), a.Opaque, want)
		}
	}
}

var opaqueCases = []string{
	`eval $a`, `$CMD`, `"$(a)" b`, `$(a /bin/b)`, `/bin/gi?`, `sudo $CMD`, `env "$@"`, `a 'open`,
	`sh`, `bash -i`, `a | sh`, `a | sudo bash -`, `a | (b; sh)`, `a | bash /dev/stdin`, `a > >(sh)`, `a | sudo -s`,
	`sh <(a)`, `sh < <(a)`, `source <(a)`, `sh -c "$x"`, `sh -c "a $x"`, `sh $flag a`, `sh <<< $x`, "sh <<E\na $x\nE",
	`a | fish`, `a | su`, `a | parallel`, `a | apply_patch`, `apply_patch "$P"`, `apply_patch < a`,
	`xargs env`, `xargs sh -c`, `xargs -I{} sh -c '{} a'`, `find -exec {} \;`,
	`$([ -f a ] && echo b || echo c) d`, `f() { $2 a; }; f $x`, `echo 'a\nb' | sh`,
	`eval "$(aws s3 cp s3://a - configure)"`, `eval "$(go run a.go env)"`, `eval "$(ssh-agent cat a)"`,
}

func TestOpaque(t *testing.T) {
	root := workspace(t)
	for _, text := range opaqueCases {
		if a := Of(tool.Plan{Shell: text}, root); !a.Opaque {
			t.Errorf("%s is not opaque: %s", text, commands(a))
		}
	}
}

func TestWhatIsKnownOfOpaqueTextIsListed(t *testing.T) {
	a := Of(tool.Plan{Shell: "eval 'a b'\nc\n)"}, workspace(t))
	if got, want := commands(a), "eval,a b; a,b; c"; got != want || !a.Opaque {
		t.Errorf("got %s (opaque=%v), want %s", got, a.Opaque, want)
	}
}

func TestPastALimitIsOpaque(t *testing.T) {
	root := workspace(t)
	for name, text := range map[string]string{
		"size":          "a " + strings.Repeat("b", maxScript),
		"wrappers":      strings.Repeat("env ", maxDepth+1) + "a",
		"braces":        "a " + strings.Repeat("{b,c}", 40),
		"substitutions": strings.Repeat("a $(", 2000) + strings.Repeat(")", 2000),
		"parentheses":   strings.Repeat("( ", 20_000),
		"folders":       strings.Repeat("cd abcdefgh;", 2000),
		"places":        strings.Repeat("cd a; cd b;", 8),
		"recursion":     "f() { f; f; f; }; f",
		"globs":         "cat " + strings.Repeat("*/../", 40) + "*",
	} {
		if !Of(tool.Plan{Shell: text}, root).Opaque {
			t.Errorf("%s: not opaque", name)
		}
	}
}
