package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/internal/spell"
)

// Gate is asked each time a program that the repository names is about to
// start. An error stops it: a tool or plugin costs only itself, and a hook denies the calls that it matches.
type Gate func(Entry) error

// Entry is a tool, plugin or hook from the repository's own files, as a user would consent to it.
type Entry struct {
	Kind   string // "tool", "plugin" or "hook"
	Name   string
	Origin string   // file:line
	Terms  []string // what it would run, a line each
	Digest string   // of the kind, the name and the terms
}

// Report is what can be known of a workspace without running anything.
type Report struct {
	Root     string
	Files    []string  // those that were read
	Errors   []Problem // what would fail Open
	Warnings []Problem // what would fail a call, or never apply
	Entries  []Entry   // what a Gate would be asked about
}

// Inspect reads the files that Open would, and starts nothing.
func (b WorkspaceBuilder) Inspect() (Report, error) {
	w, err := b.newWorkspace()
	if err != nil {
		return Report{}, err
	}
	defer w.end()
	d, site := w.discover(), w.site()
	r := Report{Root: w.root, Errors: configError(d.problems).Problems}
	for _, f := range d.files {
		if f.Path != "" {
			r.Files = append(r.Files, f.Path)
		}
	}

	var names []string
	for _, e := range slices.Concat(w.runtime.globals, w.native) {
		names = append(names, e.info.Name)
	}
	for _, t := range d.tools {
		names = append(names, t.Spec().Name)
		r.add(site, t.Program(), site.Probe(t.Program()), t.Caution())
	}
	for _, p := range d.plugins {
		r.add(site, p.Program(), p.Probe())
	}
	for _, h := range d.hooks {
		r.add(site, h.Program(), site.Probe(h.Program()), h.Unmatched(names, len(d.plugins) > 0))
	}
	r.strayFiles(w.folder(conf.Workspace))
	return r, nil
}

func (r *Report) add(site launch.Site, p launch.Program, warnings ...error) {
	if p.Origin.Scope == conf.Workspace {
		r.Entries = append(r.Entries, Entry(site.Consent(p)))
	}
	for _, warning := range warnings {
		if warning != nil {
			r.Warnings = append(r.Warnings, Problem{p.Origin.File, p.Origin.Line, fmt.Sprintf("%s: %v", p, warning)})
		}
	}
}

// strayFiles finds a file such as hook.yaml, whose guards would silently not be there.
func (r *Report) strayFiles(dir string) {
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		path := filepath.Join(dir, f.Name())
		stem, rest, _ := strings.Cut(f.Name(), ".")
		meant := spell.Closest(stem, []string{"tools", "plugins", "hooks"})
		isConfig := slices.Contains(conf.Extensions, "."+strings.TrimSuffix(strings.ToLower(rest), ".txt"))
		if meant != "" && isConfig && !slices.Contains(conf.Extensions, strings.TrimPrefix(f.Name(), meant)) {
			r.Warnings = append(r.Warnings, Problem{File: path, Message: fmt.Sprintf("this file is not read: name it %s.yaml or %[1]s.json", meant)})
		}
	}
}
