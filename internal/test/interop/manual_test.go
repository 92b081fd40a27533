//go:build interop

package interop

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	fileName  = regexp.MustCompile(`^(?://|#) (\S+)\n`)
)

// walkthrough makes one script of the code under some headings of docs/plugins.md, as a reader would follow it.
// A block that opens with a file's name is saved there, and a console's commands must print what it shows.
func walkthrough(t *testing.T, headings ...string) string {
	t.Helper()
	page, script := testkit.Read(ours(t, "../../../docs/plugins.md")), "repository=$PWD\n"
	for _, heading := range headings {
		_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		blocks := codeBlock.FindAllStringSubmatch(section, -1)
		if blocks == nil {
			t.Fatalf("docs/plugins.md has no code under %q", heading)
		}
		for _, block := range blocks {
			switch language, code := block[1], block[2]; {
			case language == "sh":
				script += checked(code)
			case language == "console":
				script += transcript(code)
			case fileName.MatchString(code):
				script += fmt.Sprintf("file=$repository/%s\nmkdir -p \"${file%%/*}\"\ncat >\"$file\" <<'END'\n%sEND\n",
					fileName.FindStringSubmatch(code)[1], code)
			default:
				t.Fatalf("a block under %q does not say which file it is:\n%s", heading, code)
			}
		}
	}
	return script
}

// checked has every line stop the script if it fails, which sh -e does not do for the start of "a && b".
func checked(commands string) string { return strings.ReplaceAll(commands, "\n", " || exit\n") }

func transcript(console string) string {
	var commands, shown string
	for line := range strings.Lines(console) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			commands += checked(command)
		} else {
			shown += line
		}
	}
	return fmt.Sprintf("printed=$(\n%s)\nprintf '%%s\\n' \"$printed\" >\"$HOME/printed\"\ndiff - \"$HOME/printed\" <<'END'\n%sEND\n",
		commands, shown)
}
