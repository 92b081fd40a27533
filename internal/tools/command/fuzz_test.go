package command

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

func FuzzValueStaysOneArgument(f *testing.F) {
	f.Add("--name=", "", "a b; echo $HOME")
	f.Add("", "{{.Dir}}", "-rf")
	f.Add("{", "}}", "{{input.x}}")
	f.Add("", "-", "")
	f.Add("a", "b", "\x00")
	f.Fuzz(func(t *testing.T, before, after, value string) {
		if strings.Contains(before+after, "input.") || !utf8.ValidString(value) {
			return
		}
		in, err := tool.ParseInput(rawjson.Must(map[string]string{"x": value}))
		if err != nil {
			t.Fatal(err)
		}
		l := line{words: []word{parseWord("program", ""), parseWord(before+"{{ input.x }}"+after, "")}}
		expand := strings.NewReplacer("$", "<expanded>").Replace
		argv, err := l.render(in, expand)
		if unsafe := strings.Contains(value, "\x00") || before == "" && strings.HasPrefix(value+after, "-"); unsafe != (err != nil) {
			t.Fatalf("got %q, %v", argv, err)
		}
		if want := []string{"program", expand(before) + value + expand(after)}; err == nil && !slices.Equal(argv, want) {
			t.Errorf("got %q, want %q", argv, want)
		}
	})
}
