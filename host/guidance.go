package host

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/tools/builtin"
)

// guidance is what a workspace's files say to an agent.
type guidance struct {
	*guide.Guide
	writable  string // the folder for new memories, if the prompt is to name one
	header    agent.Header
	loadSkill []*entry // one, if there is a skill to load
	place     builtin.Place
}

// guidePlaces applies the builder's lookups to the usual places.
func (d *discovery) guidePlaces() guide.Places {
	b, root, global := d.WorkspaceBuilder, d.site.Copy.Origin(d.site.Root), d.runtime.configDir
	if b.noDiscovery || b.hooksOnly {
		return guide.Places{}
	}
	home, _ := os.UserHomeDir()
	ours, outward := filepath.Join(root, ".basis"), []string(nil)
	for dir := root; !slices.Contains(outward, dir); dir = filepath.Dir(dir) {
		outward = append(outward, dir)
	}
	if b.copy != nil {
		home, outward, b.memory = "", outward[:1], Lookup{Only: true}
	}
	usual := func(name, inRoot, inHome string) []string {
		return slices.Concat([]string{under(ours, name), inRoot}, d.packageFolders(conf.Workspace, name),
			[]string{under(global, name), inHome}, d.packageFolders(conf.Global, name), d.packageFolders(conf.System, name))
	}
	p := guide.Places{
		Instructions: b.context.in(root, append(outward, global)...), InstructionNames: b.contextNames,
		Skills:    b.skills.in(root, usual("skills", under(root, ".agents/skills"), under(home, ".agents/skills"))...),
		Templates: b.templates.in(root, usual("templates", "", "")...),
		Memory:    b.memory.in(root, under(d.dataFolder(), "memory"), under(global, "memory")),
		Within:    root,
	}
	slices.Reverse(p.Instructions)
	if len(p.InstructionNames) == 0 {
		p.InstructionNames = []string{"AGENTS.md", "CLAUDE.md"}
	}
	return p
}

// dataFolder is named for the root, so that a person can find it, and by its digest, so that no other root has it.
func (l *loader) dataFolder() string {
	name := fmt.Sprintf("%.32s-%.6x", filepath.Base(l.site.Root), sha256.Sum256([]byte(l.site.Root)))
	return filepath.Join(l.runtime.dataDir, "workspaces", name)
}

// under joins a name to a folder, if there is one.
func under(folder, name string) string {
	if !filepath.IsAbs(folder) {
		return ""
	}
	return filepath.Join(folder, name)
}

// in returns the folders to look in, the nearest first.
func (l Lookup) in(root string, usual ...string) (folders []string) {
	for _, folder := range l.Folders {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(root, folder)
		}
		folders = append(folders, filepath.Clean(folder))
	}
	if !l.Only {
		folders = append(folders, usual...)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}

func (l *loader) newGuidance(g *guide.Guide, memory []string) (guidance, error) {
	n := guidance{Guide: g, place: builtin.Place{Copy: l.site.Copy}}
	n.header = agent.Header{Workspace: l.site.Root, WorkspaceKind: "in_place", ContextFiles: []string{}, Skills: []string{}}
	if private := l.copy; private != nil {
		n.header.Workspace, n.header.WorkspaceKind = private.Name, private.Kind
	}
	inUse := len(g.Memories) > 0 || l.wantsMemory // else the prompt would have words that nobody wrote or asked for
	for i, folder := range memory {
		writable := i == 0 && !l.readOnly
		if writable && inUse {
			n.writable = folder
		}
		n.place.Annexes = append(n.place.Annexes, builtin.Annex{Dir: folder, Writable: writable})
	}
	bodies := map[string]string{}
	for _, s := range g.Skills {
		if filepath.IsAbs(s.Path) && !folders.Holds(l.site.Root, s.Path) {
			n.place.Annexes = append(n.place.Annexes, builtin.Annex{Dir: filepath.Dir(s.Path)})
		}
		if !s.Hidden {
			bodies[s.Name], n.header.Skills = s.Render(""), append(n.header.Skills, s.Name)
		}
	}

	if !l.system.replace {
		for _, i := range g.Instructions {
			n.header.ContextFiles = append(n.header.ContextFiles, i.Path)
		}
	}
	if len(bodies) == 0 {
		return n, nil
	}
	e, err := newEntry(loop.LoadSkill(bodies), provenance{source: builtinSource})
	n.loadSkill = []*entry{e}
	return n, err
}

// system composes the system prompt. It tells an agent to use no tool that its bundle lacks.
func (n guidance) system(own SystemPrompt, has func(tool string) bool, servers string) string {
	if own.replace {
		return own.text
	}
	skills := ""
	if has(loop.LoadSkillName) {
		skills = n.SkillIndex()
	}
	if !has("write_file") {
		n.writable = ""
	}
	parts := []string{n.Context(), skills, n.MemoryIndex(n.writable), servers, own.text}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// Prompt is a template or a skill, as a user invokes it: by starting a prompt with /NAME.
type Prompt struct {
	Name, Description, ArgumentHint string
	Arguments                       []string // the names of $1, $2…, if it gives any
	Render                          func(arguments string) string
}

// Prompts lists the templates and skills, by name. A template hides a skill of its name.
func (w *Workspace) Prompts() []Prompt {
	v, err := w.catalog.current()
	if err != nil {
		return nil
	}
	var prompts []Prompt
	for _, t := range v.Templates {
		prompts = append(prompts, Prompt{t.Name, t.Description, t.ArgumentHint, slices.Clone(t.Arguments), t.Render})
	}
	for _, s := range v.Skills {
		prompts = append(prompts, Prompt{Name: s.Name, Description: s.Description, Render: s.Render})
	}
	slices.SortStableFunc(prompts, func(a, b Prompt) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(prompts, func(a, b Prompt) bool { return a.Name == b.Name })
}
