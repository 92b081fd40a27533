package guide_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestAFileMayReachALimitButNotPassIt(t *testing.T) {
	const template = root + "templates/a.md"
	repeat := func(before, part, after string) func(int) string {
		return func(n int) string { return before + strings.Repeat(part, n) + after }
	}
	names := func(n int) string { return "---\narguments: " + "a b c d e f g h i j"[:2*n-1] + "\n---\ntext" }
	for _, c := range []struct {
		path    string
		limit   int
		text    func(n int) string
		problem string
	}{
		{root + "AGENTS.md", 256 << 10, repeat("", "x", ""), ":0: it is larger than the limit of 256 KiB"},
		{skill, 128, repeat("---\nname: ", "é", "\n---"), ":2: a name has 1 to 128 characters"},
		{template, 128, repeat("---\narguments: ", "é", "\n---\ntext"), ":2: a name has 1 to 128 characters"},
		{template, 9, names, ":2: arguments takes up to 9 names"},
		{template, 100, repeat("", "$1 $PATH ", ""), ":0: it has more than the limit of 100 places"},
		{skill, 100, repeat("", "$ARGUMENTS ", ""), ":0: it has more than the limit of 100 places"},
	} {
		d := newDisk(t, "")
		d.write(c.path, c.text(c.limit))
		same(t, len(said(d.expect())), 1)
		d.write(c.path, c.text(c.limit+1))
		says(t, d.expect(c.path+c.problem))
	}
}

func TestALongDescriptionIsCut(t *testing.T) {
	says(t, withFrontMatter(t, skill, "description: "+strings.Repeat("é", 1025)).expect(), "skill folder: "+strings.Repeat("é", 1023)+"…")
}

// fill makes n files of one text, numbered from 1.
func (d disk) fill(pattern string, n int, text string) {
	d.write("original", text)
	for i := range n {
		must(d.t, os.Link(d.at("original"), d.room(fmt.Sprintf(pattern, i+1))))
	}
}

func TestTheNumberOfAKindIsLimited(t *testing.T) {
	d := newDisk(t, "")
	d.fill("data/memory/%03d.md", 502, "text")
	same(t, len(d.expect("data/memory/501.md:0: it and the files after it are past the limit of 500").Memories), 500)
}

func TestAllFilesTogetherAreLimited(t *testing.T) {
	d := newDisk(t, "")
	d.fill("data/memory/%02d.md", 65, strings.Repeat("x", 256<<10))
	same(t, len(d.expect("data/memory/65.md:0: it is past the limit of 16 MiB").Memories), 64)
}

func TestASearchIsLimited(t *testing.T) {
	d := newDisk(t, "-- config/templates/a.md --\ntext")
	d.fill("config/templates/%d.png", 4999, "")
	says(t, d.expect(), "template a: text")
	d.write("config/templates/one-more", "")
	says(t, d.expect("config/templates:0: what it holds past the limit of 5000"))
}

func TestDepthIsLimited(t *testing.T) {
	d, deep := newDisk(t, ""), "config/templates/"+strings.Repeat("d/", 16)
	d.write(deep+"a.md", "text")
	d.write(deep+"d/a.md", "text")
	says(t, d.expect(deep+"d:0: it is past the limit of 16 folders deep"), "template "+strings.Repeat("d:", 16)+"a: text")
}

func TestArgumentsAreLimited(t *testing.T) {
	g := newDisk(t, "-- config/templates/a.md --\n$1\n-- config/skills/b/SKILL.md --\n$ARGUMENTS").expect()
	for _, command := range []string{"/a ", "/b "} {
		_, err := g.Expand(command + strings.Repeat("x", 1<<20))
		must(t, err)
		_, err = g.Expand(command + strings.Repeat("x", 1<<20+1))
		testkit.Contains(t, fmt.Sprint(err), "limit of 1 MiB")
	}
}
