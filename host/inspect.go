package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/text/spell"
)

// Gate is asked each time a program that the repository names is about to
// start. An error stops it: a tool, plugin or server costs only itself, and a hook denies the calls that it matches.
type Gate func(Entry) error

// Entry is a tool, plugin, server or hook from the repository's own files, as a user would consent to it.
type Entry struct {
	Kind   string // "tool", "plugin", "server" or "hook"
	Name   string
	File   string
	Line   int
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
	Bundles  []Bundle
	Hooks    int // how many there are, in every scope
}

// Inspect reads the files that Open would, and starts nothing.
func (b WorkspaceBuilder) Inspect() (Report, error) {
	w, err := b.newWorkspace()
	if err != nil {
		return Report{}, err
	}
	defer w.end()
	d, site := w.discover(), w.site()
	r := Report{Root: w.root, Errors: configError(d.problems).Problems, Hooks: len(d.hooks)}
	if w.recipe.copy != nil && site.Copy == nil {
		return r, nil // it is not safe to read
	}
	for _, f := range d.files {
		if f.Path != "" {
			r.Files = append(r.Files, w.local(f.Path))
		}
	}

	names := []string{loop.LoadSkillName}
	for _, e := range slices.Concat(w.runtime.globals, w.native) {
		names = append(names, e.info.Name)
	}
	taken := slices.Clone(names)
	for _, t := range d.tools {
		if slices.Contains(taken, t.Spec().Name) {
			origin := t.Program().Origin
			r.Errors = append(r.Errors, Problem{origin.File, origin.Line, fmt.Sprintf(nameIsOurs, t.Program())})
		}
		names = append(names, t.Spec().Name)
		r.add(site, t.Program(), append(t.Cautions(), site.Probe(t.Program()))...)
	}
	for _, b := range d.bundles {
		r.Bundles = append(r.Bundles, Bundle{b.Name, b.Description})
		for _, t := range b.tools {
			site := site
			site.Base, names = b.Dir, append(names, t.Spec().Name)
			r.add(site, t.Program(), append(t.Cautions(), site.Probe(t.Program()))...)
		}
	}
	r.Warnings = append(r.Warnings, misspeltRosters(d.bundles, names)...)
	for _, p := range d.plugins {
		r.add(site, p.Program(), p.Probe())
	}
	for _, s := range d.servers {
		r.add(site, s.Program(), append(s.Cautions(), s.Probe())...)
	}
	for _, h := range d.hooks {
		r.add(h.Site(), h.Program(), h.Site().Probe(h.Program()), h.Unmatched(names, len(d.plugins) > 0))
	}
	r.Warnings = slices.Concat(r.Warnings, w.strayFiles(), configError(d.guide.Problems).Problems, w.probeProvider(d))
	return r, nil
}

// probeProvider says why the provider that a file names could not be had.
func (w *Workspace) probeProvider(d *declarations) []Problem {
	i := slices.IndexFunc(d.files, func(f *conf.File) bool { return f.Root.Get("provider") != nil })
	if resolve := w.runtime.models.resolve; resolve != nil && i >= 0 && len(d.problems) == 0 {
		if _, err := resolve(w.runtime.config(d.configs)); err != nil {
			return []Problem{{d.files[i].Path, d.files[i].Root.Get("provider").Origin().Line, err.Error()}}
		}
	}
	return nil
}

func (r *Report) add(site launch.Site, p launch.Program, warnings ...error) {
	if p.NeedsConsent() {
		r.Entries = append(r.Entries, Entry(site.Consent(p)))
	}
	for _, warning := range warnings {
		if warning != nil {
			r.Warnings = append(r.Warnings, Problem{p.Origin.File, p.Origin.Line, fmt.Sprintf("%s: %v", p, warning)})
		}
	}
}

// strayFiles finds files that look like ours but are not read, such as hook.yaml: their guards would silently be absent.
func (w *Workspace) strayFiles() (strays []Problem) {
	global := w.folder(conf.Global)
	places := [][2]string{{w.folder(conf.Workspace), w.folder(conf.Workspace)}, {global, global}}
	if global != "" {
		places = append(places, [2]string{global + "d", global}) // the program is basisd, but its folder is basis
	}
	for _, place := range places {
		files, _ := os.ReadDir(place[0])
		for _, f := range files {
			stem, rest, _ := strings.Cut(f.Name(), ".")
			meant := spell.Closest(stem, []string{"tools", "plugins", "hooks"})
			if stem == "policy" || stem == "rules" {
				meant = "hooks"
			}
			extension := "." + strings.TrimSuffix(strings.ToLower(rest), ".txt")
			found, right := filepath.Join(place[0], f.Name()), filepath.Join(place[1], meant+extension)
			if meant != "" && slices.Contains(conf.Extensions, extension) && found != right {
				strays = append(strays, Problem{File: w.local(found), Message: "this file is not read: its name must be " + w.local(right)})
			}
		}
	}
	return strays
}

// warnOfIdleHooks says, now that every tool is known, which of the repository's hooks name none of them.
func (w *Workspace) warnOfIdleHooks(s *setup) {
	names := []string{loop.LoadSkillName}
	w.mu.Lock()
	entries, complete := slices.Concat(w.runtime.globals, s.fixed), true
	for _, source := range s.sources {
		entries, complete = append(entries, source.entries...), complete && (len(source.entries) > 0 || source.from.bridged())
	}
	w.mu.Unlock()
	for _, own := range s.ownTools {
		entries = append(entries, own...)
	}
	for _, e := range entries {
		names = append(names, e.info.Name)
	}
	for _, h := range s.chain {
		if p := h.Program(); complete && p.Origin.Scope == conf.Workspace {
			if err := h.Unmatched(names, false); err != nil {
				w.runtime.log.Warn(fmt.Sprintf("%s: %s: %v", p.Origin, p, err))
			}
		}
	}
}
