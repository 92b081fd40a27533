// Package guide reads what a repository and its user say to an agent:
// instructions, skills, prompt templates and memories. Other agents read the
// same files, so it takes them as people write them, and skips a bad one.
package guide

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/stamp"
)

// Places says where to look, by absolute paths. An empty field is not read.
type Places struct {
	Instructions     []string // folders, most general first
	InstructionNames []string // in each folder, the first of these that is there and not empty is read

	Skills, Templates, Memory []string // folders, nearest first: the nearest wins a name

	// Within is a folder whose content is someone else's. A file under it is read only if its
	// links keep it there, and end at Markdown. Instructions in a folder above it, which may be
	// the root of the same clone, must likewise stay in that folder.
	Within string
}

// Guide is what was found. Skills, templates and memories are sorted by name.
type Guide struct {
	Instructions []Instruction
	Skills       []Skill
	Templates    []Template
	Memories     []Memory
	Problems     []conf.Problem // of the files that were skipped
	Stamps       stamp.Set      // of all that a change could show in, taken before it was read
}

// Instruction is a file such as AGENTS.md.
type Instruction struct{ Path, Text string }

// Skill is a SKILL.md. The model is not told of a hidden one, but a user can invoke it.
type Skill struct {
	Name, Description, Path, Body string
	Hidden                        bool
}

// Template is a prompt with places for arguments.
type Template struct {
	Name, Description, ArgumentHint, Path, Body string
	Arguments                                   []string // names for $1, $2…, if it gives any
}

// Memory is a note from an earlier conversation. Its body stays on disk.
type Memory struct{ Name, Description, Type, Path string }

// Read reads the places.
func Read(p Places) *Guide {
	r := &reader{Guide: &Guide{Stamps: stamp.Set{}}, within: p.Within, bytesLeft: maxTotal}
	r.instructions(p.Instructions, p.InstructionNames)
	r.Skills = collect(r, p.Skills, skillFile, newSkill)
	r.Templates = collect(r, p.Templates, "", newTemplate)
	r.Memories = collect(r, p.Memory, "", newMemory)
	return r.Guide
}

func (r *reader) instructions(folders, names []string) {
	r.seen = map[string]bool{}
	for _, folder := range folders {
		for _, name := range names {
			path := filepath.Join(folder, name)
			if folder == "" || !r.exists(path) {
				continue
			}
			text, read := r.text(path)
			if text = strings.TrimSpace(text); text != "" {
				r.Instructions = append(r.Instructions, Instruction{path, text})
			}
			if text != "" || !read {
				break
			}
		}
	}
}

// collect makes an entry of each file that find finds in the folders, and keeps the first of each name.
func collect[T any](r *reader, folders []string, marker string, entry func(*document) (string, T)) (sorted []T) {
	r.seen = map[string]bool{}
	entries := map[string]T{}
	for _, folder := range folders {
		holders := map[string]string{} // in this folder, where neither of two files is nearer
		for _, path := range r.find(folder, marker) {
			if len(entries) == maxEntries {
				r.problem(path, 0, "it and the files after it are past the limit of %d of a kind: remove some", maxEntries)
				break
			}
			d := r.document(folder, path)
			if d == nil {
				continue
			}
			name, value := entry(d)
			if holder := holders[name]; holder != "" {
				d.fail(d.line("name"), "the name %q is taken by %s: rename one of them", name, holder)
			}
			if d.fault != "" {
				r.problem(path, d.faultLine, "%s", d.fault)
				continue
			}
			holders[name] = path
			if _, nearer := entries[name]; !nearer {
				entries[name] = value
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		sorted = append(sorted, entries[name])
	}
	return sorted
}

func newSkill(d *document) (string, Skill) {
	name := d.name("name", d.value("name"), filepath.Base(filepath.Dir(d.path)))
	d.limitPlaces(strings.Count(d.body, allArguments))
	return name, Skill{name, d.description(), d.path, d.body, d.flag("disable-model-invocation")}
}

func newTemplate(d *document) (string, Template) {
	t := Template{d.name("", d.stem), d.description(), d.prose("argument-hint"), d.path, d.body, d.words("arguments")}
	if t.ArgumentHint == "" && t.Arguments != nil {
		t.ArgumentHint = "<" + strings.Join(t.Arguments, "> <") + ">"
	}
	if t.Body == "" {
		d.fail(1, "there is no prompt after the front matter: write one")
	}
	d.limitPlaces(t.places())
	return t.Name, t
}

func newMemory(d *document) (string, Memory) {
	name := d.name("name", d.value("name"), d.stem)
	return name, Memory{name, d.description(), d.value("type"), d.path}
}
