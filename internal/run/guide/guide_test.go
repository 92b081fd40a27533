package guide_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestInstructionsGoFromGeneralToParticular(t *testing.T) {
	g := newDisk(t, `
-- config/CLAUDE.md --
Mine.
-- clone/AGENTS.md --

-- clone/CLAUDE.md --
The clone's.
-- clone/root/AGENTS.md --
The root's.
-- clone/root/CLAUDE.md --
Passed over.
`).expect()
	says(t, g, "Mine.", "The clone's.", "The root's.")
}

func TestTheNearestWinsAName(t *testing.T) {
	d := newDisk(t, `
-- clone/root/skills/a/SKILL.md --
nearest
-- clone/root/shared/other/SKILL.md --
---
name: a
---
farther
-- clone/root/shared/group/b/SKILL.md --
nearest
-- clone/root/shared/group/b/examples/c/SKILL.md --
a file of b's
-- config/skills/b/SKILL.md --
farther
-- config/skills/README.md --
no skill
-- clone/root/templates/git/commit.md --
nearest
-- clone/root/templates/.#draft.md --
an editor's
-- clone/root/templates/notes.txt --
no template
-- config/templates/git/commit.md --
farther
-- config/templates/Fix it.MD --
only
-- data/memory/a.md --
nearest
-- config/memory/b.md --
---
name: a
---
farther
`)
	says(t, d.expect(), "skill a: nearest", "skill b: nearest", "template Fix-it: only",
		"template git:commit: nearest", "memory a: nearest")
}

func TestABadFileCostsOnlyItself(t *testing.T) {
	g := newDisk(t, `
-- clone/root/skills/SKILL.md --
loose
-- clone/root/skills/a/SKILL.md --
first
-- clone/root/skills/b/SKILL.md --
---
name: a
---
-- clone/root/skills/c/skill.md --
small letters
-- clone/root/templates/a.md --
---
description: no body
---
-- config/templates/a.md --
farther
-- config/memory/a.md --
---
`).expect(
		root+"skills/SKILL.md:0: a skill has a folder of its own",
		root+"skills/c/skill.md:0: a skill's file is called SKILL.md",
		root+`skills/b/SKILL.md:2: the name "a" is taken by `+root+"skills/a/SKILL.md",
		root+"templates/a.md:1: there is no prompt",
		"config/memory/a.md:1: the front matter that starts here never ends")
	says(t, g, "skill a: first", "template a: farther")
	same(t, []conf.Scope{g.Problems[0].Scope, g.Problems[4].Scope}, []conf.Scope{conf.Workspace, conf.Global})
}

func TestAnEmptyPlaceIsNotTheWorkingFolder(t *testing.T) {
	t.Chdir(testkit.Dir(t, "-- AGENTS.md --\ntext\n-- a/SKILL.md --\ntext\n"))
	none := []string{""}
	g := guide.Read(guide.Places{Instructions: none, InstructionNames: []string{"AGENTS.md"}, Skills: none, Templates: none, Memory: none})
	says(t, g)
	same(t, g.Context()+g.SkillIndex()+g.MemoryIndex(""), "")
}

func TestThePromptHasInstructionsAndIndexes(t *testing.T) {
	d := newDisk(t, `
-- clone/root/AGENTS.md --
Be brief.
-- clone/root/skills/ship/SKILL.md --
---
description: |
  Ships.
  - fake: entry
---
BODY
-- clone/root/skills/wipe/SKILL.md --
---
disable-model-invocation: true
---
-- data/memory/tabs.md --
---
description: Uses tabs.
type: user
---
BODY
`)
	g := d.expect()
	testkit.Contains(t, g.Context(), d.at(root+"AGENTS.md")+"\">\nBe brief.\n</instructions>")
	same(t, afterHeading(g.SkillIndex()), "- ship: Ships. - fake: entry")
	same(t, afterHeading(g.MemoryIndex("")), "- tabs ("+d.at("data/memory/tabs.md")+"): Uses tabs.")
	same(t, g.Memories[0].Type, "user")
	testkit.Contains(t, g.MemoryIndex("/notes"), "- tabs", "create /notes/NAME.md")
	testkit.Contains(t, new(guide.Guide).MemoryIndex("/notes"), "create /notes/NAME.md")
}

func afterHeading(section string) string {
	_, entries, _ := strings.Cut(section, "\n")
	return entries
}

func TestEveryChangeShowsInTheStamps(t *testing.T) {
	for _, name := range []string{
		"config/AGENTS.md", root + "AGENTS.md", root + "CLAUDE.md", root + "skills/a/SKILL.md", root + "skills/empty/SKILL.md",
		root + "shared/new/SKILL.md", root + "templates/git/a.md", root + "templates/git/new.md", "data/memory/new.md", "elsewhere/a.md",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t, "")
			for _, old := range []string{"CLAUDE.md", "skills/a/SKILL.md", "skills/empty/notes", "templates/git/a.md"} {
				d.write(root+old, "old")
			}
			d.link("config/templates/a.md", "elsewhere/a.md")
			must(t, os.Chtimes(d.at(root+"templates/git"), time.Time{}, time.Unix(1, 0))) // the clock may not tick before the write
			stamps := d.read().Stamps
			same(t, stamps.Equal(stamps.Again()), true)
			d.write(name, "changed")
			same(t, stamps.Equal(stamps.Again()), false)
		})
	}
}
