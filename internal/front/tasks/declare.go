package tasks

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// entry is a tool as a manifest has it.
type entry struct {
	Description string `json:"description"`
	InputSchema schema `json:"input_schema"`
	Command     []any  `json:"command"`
	Dir         string `json:"cwd,omitempty"`
}

const maxDescription = 1000

var (
	notInName = regexp.MustCompile(`[^\w-]+`)
	notPlain  = regexp.MustCompile(`^-|\$\{|\{\{|\pC`) // for the runner, or for a manifest
)

// Declare returns a tools file with an entry for each task that it does not run yet, and the names of those entries.
// It changes no entry, and uses none of the names that are taken elsewhere.
func (l *List) Declare(f *conf.File, taken []string) (_ *conf.File, added []string, err error) {
	dir, _ := filepath.Rel(l.root, l.dir)
	existing := f.Root.Get("tools")
	for name := range existing.Members() {
		taken = append(slices.Clip(taken), name)
	}
	// A task whose name is legal as it stands has the first claim to it.
	mended := func(t task) int { return min(len(notInName.FindString(t.name)), 1) }
	slices.SortStableFunc(l.tasks, func(a, b task) int { return mended(a) - mended(b) })
	for _, t := range l.tasks {
		e := l.entry(t, dir)
		if e.isIn(existing) {
			continue
		}
		name, problem := l.nameFor(t, dir, existing, slices.Concat(taken, added))
		if name == "" {
			l.skip(t.name, problem)
			continue
		}
		if name != t.name {
			l.Notes = append(l.Notes, fmt.Sprintf("Renamed %s to %s: %s.", t.name, name, problem))
		}
		if f, err = f.Set("tools", name, rawjson.Must(e)); err != nil {
			return nil, nil, err
		}
		added = append(added, name)
	}
	return f, added, nil
}

func (l *List) entry(t task, dir string) entry {
	var e entry
	words := append(slices.Clip(l.runner), t.name)
	for _, word := range words {
		e.Command = append(e.Command, word)
	}
	input, args := inputOf(t.params)
	e.InputSchema, e.Command = input, append(e.Command, args...)
	e.Description = plain.Cut(cmp.Or(t.description, "Run `"+strings.Join(words, " ")+"`."), maxDescription)
	if dir != "." {
		e.Dir = strings.ReplaceAll(dir, "${", "$${")
		e.Description += " (in " + plain.Line(dir) + ")"
	}
	return e
}

// isIn reports whether one of the tools, under whatever name, already runs the same command in the same folder.
func (e entry) isIn(tools *conf.Node) bool {
	for _, n := range tools.Members() {
		if bytes.Equal(n.Get("command").JSON(), rawjson.Must(e.Command)) && runsIn(n, e.Dir) {
			return true
		}
	}
	return false
}

func runsIn(n *conf.Node, dir string) bool {
	return n != nil && filepath.Clean(n.Get("cwd").Text()) == filepath.Clean(dir)
}

// nameFor returns a task's name as a tool, or none, and what is wrong with its own.
func (l *List) nameFor(t task, dir string, existing *conf.Node, taken []string) (name, problem string) {
	name, problem = legal(t.name), "a tool's name is up to 64 letters, digits, _ and -"
	switch {
	case name == "" || notPlain.MatchString(t.name):
		return "", "its name cannot be made into a tool's"
	case runsIn(existing.Get(name), dir): // it may be this very task, as the user has since edited it
		return "", fmt.Sprintf("the tool %s is already declared, with another command", name)
	case tool.CheckName(name) == nil && !slices.Contains(taken, name):
		return name, problem
	}
	prefix, problem := l.runner[0], "the name "+name+" is taken"
	if dir != "." {
		prefix = filepath.Base(dir)
	}
	if name = legal(prefix + "_" + name); tool.CheckName(name) != nil || slices.Contains(taken, name) {
		return "", problem + ", and so is " + name
	}
	return name, problem
}

func legal(name string) string {
	name = strings.Join(slices.DeleteFunc(notInName.Split(name, -1), func(part string) bool { return part == "" }), "_")
	return name[:min(len(name), tool.MaxNameLength)]
}
