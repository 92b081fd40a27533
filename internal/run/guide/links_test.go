package guide_test

import (
	"syscall"
	"testing"
)

const outside = `
-- outside/a.md --
secret
-- outside/a/SKILL.md --
secret
-- clone/root-sibling/a.md --
secret
`

func TestALinkCannotLeadOutOfTheWorkspace(t *testing.T) {
	for name, target := range map[string]string{
		"AGENTS.md":         "outside/a.md",
		"CLAUDE.md":         "clone/root-sibling/a.md",
		"skills":            "outside",
		"skills/a":          "outside/a",
		"skills/a/SKILL.md": "outside/a.md",
		"templates":         "outside",
		"templates/git":     "outside",
		"templates/a.md":    "outside/a.md",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t, outside)
			d.link(root+"step", target)
			d.link(root+name, root+"step")
			says(t, d.expect(root+name+":0: a link leads it out of clone/root:"))
		})
	}
}

func TestASkillsFolderCannotBeOutsideThoughItsFileIsInside(t *testing.T) {
	d := newDisk(t, "-- clone/root/a.md --\ntext")
	d.link("outside/SKILL.md", root+"a.md")
	d.link(root+"skills/a", "outside")
	says(t, d.expect(root+"skills/a:0: a link leads it out"))
}

func TestAnAncestorsInstructionsStayInItsFolder(t *testing.T) {
	d := newDisk(t, outside)
	d.link("clone/AGENTS.md", "outside/a.md")
	says(t, d.expect("clone/AGENTS.md:0: a link leads it out of clone:"))
}

func TestALinkCannotReachWhatTheUserKeepsInAClone(t *testing.T) {
	for _, name := range []string{"clone/AGENTS.md", root + "AGENTS.md", skill, root + "templates/a.md"} {
		d := newDisk(t, "-- clone/root/.env --\nKEY=secret")
		d.link(name, root+".env")
		says(t, d.expect(name+":0: it is a link to .env, which is not a .md file"))
	}
}

func TestOtherLinksAreFollowedAndAFileCountsOnce(t *testing.T) {
	d := newDisk(t, `
-- dotfiles/rules --
Mine.
-- dotfiles/a/SKILL.md --
mine
-- clone/root/docs/guide.md --
Ours.
-- clone/root/skills/c/SKILL.md --
ours
-- clone/root/templates/git/commit.md --
ours
`)
	d.link("config/AGENTS.md", "dotfiles/rules")
	d.link("config/skills/a", "dotfiles/a")
	d.link("clone/AGENTS.md", root+"docs/guide.md")
	d.link(root+"AGENTS.md", root+"docs/guide.md")
	d.link(root+"skills/b", root+"skills/c")
	d.link(root+"shared", root+"skills")
	d.link(root+"templates/git/loop", root+"templates")
	d.link(root+"templates/docs", root+"docs")
	says(t, d.expect(), "Mine.", "Ours.", "skill a: mine", "skill c: ours", "template docs:guide: Ours.", "template git:commit: ours")
}

func TestALinkToNowhereIsReported(t *testing.T) {
	for _, name := range []string{"AGENTS.md", "skills", "skills/a", "skills/a/SKILL.md", "templates/a.md"} {
		for _, target := range []string{"absent", root + name} {
			d := newDisk(t, "")
			d.link(root+name, target)
			says(t, d.expect(root+name+":0: a link leads it out of"))
		}
	}
}

func TestAFIFOIsNotWaitedFor(t *testing.T) {
	for name, want := range map[string]string{
		root + "AGENTS.md":      "it is not a regular file",
		skill:                   "it is not a regular file",
		root + "templates/a.md": "it is not a regular file",
		"data/memory/a.md":      "it is not a regular file",
		root + "skills":         "not a directory",
	} {
		d := newDisk(t, "")
		must(t, syscall.Mkfifo(d.room(name), 0o600))
		says(t, d.expect(name+":0: "+want))
	}
}
