package guide_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestATemplateIsFilledInOnePass(t *testing.T) {
	for _, c := range []struct{ body, typed, want string }{
		{"[$1][$2][$3]", " a\n b ", "[a][b][]"},
		{"[$1][$2][$3]", "$2 $ARGUMENTS $$", "[$2][$ARGUMENTS][$$]"},
		{"[$ARGUMENTS][$1]", `"$1 x"  ${1}`, `["$1 x"  ${1}][$1 x]`},
		{"$$1 $$$1 $$ARGUMENTS", "a", "$1 $a $ARGUMENTS"},
		{"$0 $10 $250 $HOME $ARGUMENTS_2 $", "", "$0 $10 $250 $HOME $ARGUMENTS_2 $"},
		{"$1st $2_test.go", "a b", "ast b_test.go"},
		{"$file $filename $file-x $pr-number $größe.", "a b c", "a $filename a-x b c."},
		{"[$1][$2][$3]", `"a \"b\"" 'c d' “e f”`, `[a "b"][c d][e f]`},
		{"[$1][$2][$3]", `don't 'it's so' C:\dir`, `[don't][it's so][C:\dir]`},
		{"[$1][$2]", `"never closed`, `["never][closed]`},

		// What has no place is appended, as it was typed.
		{"Text.", "a  'b c'\nd", "Text.\n\na  'b c'\nd"},
		{"[$2]", "a b c", "[b]\n\na c"},
		{"[$9]", "1 2 3 4 5 6 7 8 9 10 11", "[9]\n\n1 2 3 4 5 6 7 8 10 11"},
	} {
		template := guide.Template{Body: c.body, Arguments: []string{"file", "pr-number", "größe"}}
		same(t, template.Render(c.typed), c.want)
	}
}

func FuzzJoinKeepsEachValueWhole(f *testing.F) {
	for _, value := range []string{"", " ", "a b", `"`, `a\`, `a \`, `\"`, "'a", "b'", "“a", "a\nb", "\u00a0", "\v", "$2", "\xff"} {
		f.Add(value, "x")
		f.Add("'", value)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		same(t, guide.Template{Body: "[$1][$2]"}.Render(guide.Join([]string{a, b})), "["+a+"]["+b+"]")
	})
}

func TestASkillKeepsItsShellExamples(t *testing.T) {
	for body, want := range map[string]string{
		"Run $ARGUMENTS: kill $$ $1": "Run $1 $ARGUMENTS: kill $$ $1",
		"echo $ARGUMENTS_FILE":       "echo $ARGUMENTS_FILE\n\n$1 $ARGUMENTS",
	} {
		got := guide.Skill{Name: "a", Path: "/skills/a/SKILL.md", Body: body}.Render(" $1 $ARGUMENTS")
		same(t, got, "This is the skill a. The files that it names are in /skills/a.\n\n"+want)
	}
}

func TestExpand(t *testing.T) {
	g := &guide.Guide{
		Templates: []guide.Template{{Name: "git:commit", Body: "Commit $1."}, {Name: "tag", Body: "The template."}},
		Skills:    []guide.Skill{{Name: "tag", Body: "The skill."}, {Name: "wipe", Body: "Wipe $ARGUMENTS.", Hidden: true}},
	}
	for prompt, want := range map[string]string{"/git:commit\nall": "Commit all.", "/tag": "The template.", "/wipe it": "Wipe it."} {
		got, err := g.Expand(prompt)
		if err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("%q gave %q and %v, want %q", prompt, got, err, want)
		}
	}
	for _, prompt := range []string{"", "/", "/ tag", " /tag", "tag", "/tmp is full", "/tag/v1 is missing"} {
		got, err := g.Expand(prompt)
		must(t, err)
		same(t, got, prompt)
	}
	for prompt, meant := range map[string]string{"/commit": "git:commit", "/git/commit a": "git:commit",
		"/Tag": "tag", "/wpie": "wipe", "/wip": "wipe"} {
		_, err := g.Expand(prompt)
		testkit.Contains(t, fmt.Sprint(err), "did you mean /"+meant+"?")
	}
}
