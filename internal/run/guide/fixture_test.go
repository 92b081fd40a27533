package guide_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/test/testkit"
)

// disk is a folder with a user's own files in config/, and a workspace at clone/root/.
type disk struct {
	t   *testing.T
	dir string
}

const root = "clone/root/"

func newDisk(t *testing.T, archive string) disk {
	d := disk{t, testkit.Dir(t, archive)}
	must(t, os.MkdirAll(d.at(root), 0o700))
	return d
}

func (d disk) at(name string) string { return filepath.Join(d.dir, name) }

// room returns a path whose folder exists.
func (d disk) room(name string) string {
	must(d.t, os.MkdirAll(filepath.Dir(d.at(name)), 0o700))
	return d.at(name)
}

func (d disk) write(name, text string)  { must(d.t, os.WriteFile(d.room(name), []byte(text), 0o600)) }
func (d disk) link(name, target string) { must(d.t, os.Symlink(d.at(target), d.room(name))) }

func (d disk) read() *guide.Guide {
	return guide.Read(guide.Places{
		Instructions:     []string{d.at("config"), d.at("clone"), d.at(root)},
		InstructionNames: []string{"AGENTS.md", "CLAUDE.md"},
		Skills:           []string{d.at(root + "skills"), d.at(root + "shared"), d.at("config/skills")},
		Templates:        []string{d.at(root + "templates"), d.at("config/templates")},
		Memory:           []string{d.at("data/memory"), d.at("config/memory")},
		Within:           d.at(root),
	})
}

// expect reads the disk, and checks that it has just these problems. A problem need only start as given.
func (d disk) expect(problems ...string) *guide.Guide {
	d.t.Helper()
	g := d.read()
	var got []string
	for i, p := range g.Problems {
		text := strings.ReplaceAll(fmt.Sprintf("%s:%d: %s", p.File, p.Line, strings.TrimPrefix(p.Message, "skipped: ")), d.dir+"/", "")
		if i < len(problems) && strings.HasPrefix(text, problems[i]) {
			text = problems[i]
		}
		got = append(got, text)
	}
	same(d.t, got, problems)
	return g
}

// said lists all that a guide holds, by its name and its text or description.
func said(g *guide.Guide) (all []string) {
	for _, i := range g.Instructions {
		all = append(all, i.Text)
	}
	for _, s := range g.Skills {
		all = append(all, "skill "+s.Name+": "+s.Description)
	}
	for _, t := range g.Templates {
		all = append(all, "template "+t.Name+": "+t.Description)
	}
	for _, m := range g.Memories {
		all = append(all, "memory "+m.Name+": "+m.Description)
	}
	return all
}

func says(t *testing.T, g *guide.Guide, want ...string) {
	t.Helper()
	same(t, said(g), want)
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

var must = testkit.Must
