package walk

import (
	"os"
	"strings"
	"testing"
)

func FuzzRulesAgreeWithGit(f *testing.F) {
	for _, seed := range []string{"*\n!*/\n!x", "a/**/[!y]\r\n", `\#x`, "[[:upper:]-]\\ \n/a/b/"} {
		f.Add(seed)
	}
	files := map[string]string{}
	for _, name := range []string{"x", "x.o", "Y ", "#x", "]", "a/x", "a/-", "a/b/x", "a/b/é"} {
		files[name] = ""
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, "\x00") { // where git's C strings end
			agreesWithGit(t, files, []string{text}, func(*os.Root) string { return "" })
		}
	})
}
