package host

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/kinds"
	"github.com/basisd/basisd/internal/tools/pins"
	"github.com/basisd/basisd/tool"
)

// Gate is asked each time a program that the repository names is about to
// start. An error stops it: a tool, plugin or server costs only itself, and a hook denies the calls that it matches.
// It is also asked before a rule of the repository grants a call, and an error then only voids the grant.
type Gate func(Entry) error

// Entry is a tool, plugin, server or hook from the repository's own files, as a user would consent to it.
// All the programs of one of its packages are one entry.
type Entry struct {
	Kind   string // "tool", "plugin", "server", "hook", "grant" or "package"
	Name   string
	File   string
	Line   int
	Terms  []string // what it would run, a line each
	Digest string   // of the kind, the name and the terms; for a package, of its files
}

// Report is what can be known of a workspace without running anything.
type Report struct {
	Root     string
	Files    []string  // those that were read
	Errors   []Problem // what would fail Open, and an "instead" that names no tool
	Warnings []Problem // what would fail a call, or never apply
	Entries  []Entry   // what a Gate would be asked about
	Bundles  []Bundle
	Tools    []string // the names in use, apart from those that only a plugin or a server can tell
	Hooks    int      // how many there are, in every scope
	Packs    []string // the built-in ones that are on
}

// Inspect reads the files that Open would, and starts nothing.
func (b WorkspaceBuilder) Inspect() (Report, error) {
	l, err := b.newLoader()
	if err != nil {
		return Report{}, err
	}
	d := l.discover()
	r := Report{Root: l.site.Root, Errors: configError(d.problems).Problems, Hooks: len(d.hooks)}
	if len(l.unsafe) > 0 {
		return r, nil
	}
	for _, f := range d.files {
		if f.Path != "" {
			r.Files = append(r.Files, l.site.Copy.Local(f.Path))
		}
	}

	names := []string{loop.LoadSkillName}
	for _, e := range slices.Concat(l.runtime.globals, l.nativeEntries) {
		names = append(names, e.info.Name)
	}
	taken := slices.Clone(names)
	morePossible := false // than those with names
	for _, e := range d.items {
		t, isTool := e.Entry.(tool.Tool)
		if _, bridged := e.Entry.(*bridge.Client); isTool {
			if origin := e.Program().Origin; slices.Contains(taken, t.Spec().Name) {
				r.Errors = append(r.Errors, Problem{origin.File, origin.Line, fmt.Sprintf(nameIsOurs, e.Program())})
			}
			names = append(names, t.Spec().Name)
		} else if !bridged {
			morePossible = true
		}
		r.add(*e.site, e.Program(), e.Warnings()...)
	}
	for _, b := range d.bundles {
		r.Bundles = append(r.Bundles, Bundle{b.Name, b.Description})
		for _, t := range b.tools {
			names = append(names, t.Spec().Name)
			r.add(*b.site, t.Program(), t.Warnings()...)
		}
	}
	r.Tools = names
	r.Warnings = append(r.Warnings, misspeltRosters(d.bundles, names)...)
	for _, h := range d.hooks {
		r.add(h.Site(), h.Program(), h.Site().Probe(h.Program()), h.Unmatched(names, morePossible), d.hooks.CheckMarks(h))
		if r.Packs = append(r.Packs, h.Packs()...); l.hooksOnly {
			continue
		}
		if err := h.CheckInstead(names, d.mayProvide); err != nil {
			r.Errors = append(r.Errors, Problem{h.Program().Origin.File, h.Program().Origin.Line, fmt.Sprintf("%s: %v", h, err)})
		}
	}
	r.Warnings = slices.Concat(r.Warnings, l.unread(d), d.idlePins(), l.probeProvider(d))
	return r, nil
}

func init() {
	bridge.DeclaredBy = func(b any) ([]*bridge.Client, error) {
		l, err := b.(WorkspaceBuilder).newLoader()
		if err != nil {
			return nil, err
		}
		return l.discover().servers, nil
	}
}

// mayProvide reports whether a plugin or a server could turn out to have a tool.
func (d *declarations) mayProvide(name string) bool {
	return slices.ContainsFunc(d.items, func(i item) bool {
		server, bridged := i.Entry.(*bridge.Client)
		return bridged && strings.HasPrefix(name, server.Prefix()) || i.isPlugin() && !strings.HasPrefix(name, bridge.NamePrefix)
	})
}

// probeProvider says why the provider that a file names could not be had.
func (l *loader) probeProvider(d *declarations) []Problem {
	i := slices.IndexFunc(d.files, func(f *conf.File) bool { return f.Root.Get("provider") != nil })
	if resolve := l.runtime.models.Resolve; resolve != nil && i >= 0 && len(d.problems) == 0 {
		if _, err := resolve(l.runtime.models.Config(d.configs)); err != nil {
			return []Problem{{d.files[i].Path, d.files[i].Root.Get("provider").Origin().Line, err.Error()}}
		}
	}
	return nil
}

func (r *Report) add(site launch.Site, p launch.Program, warnings ...error) {
	if p.NeedsConsent() {
		e := Entry(site.Consent(p))
		if site.Package == nil || !slices.ContainsFunc(r.Entries, func(other Entry) bool { return other.Digest == e.Digest }) {
			r.Entries = append(r.Entries, e)
		}
	}
	for _, warning := range warnings {
		if warning != nil {
			r.Warnings = append(r.Warnings, Problem{p.Origin.File, p.Origin.Line, fmt.Sprintf("%s: %v", p, warning)})
		}
	}
}

// unread finds what its author meant to apply, and does not.
func (l *loader) unread(d *declarations) []Problem {
	warnings := slices.Concat(d.guide.Problems, d.packageWarnings())
	for _, f := range d.files {
		warnings = append(warnings, f.Warnings...)
	}
	skipped := configError(warnings).Problems
	return slices.Concat(l.strayFiles(), l.undeclaredPrograms(d.bundles), skipped, d.pins.notice())
}

// The file of pins has one spelling, and one place.
var pinsMeant = regexp.MustCompile(`(?i)^pins?\.(json|ya?ml)$`)

// strayFiles finds files that look like ours but are not read, such as hook.yaml: their guards would silently be absent.
func (l *loader) strayFiles() (strays []Problem) {
	global := l.folder(conf.Global)
	places := [][2]string{{l.folder(conf.Workspace), l.folder(conf.Workspace)}, {global, global}}
	if global != "" {
		places = append(places, [2]string{global + "d", global}) // the program is basisd, but its folder is basis
	}
	var read []string
	for _, k := range kinds.All {
		if k.InRoot == "" {
			read = append(read, k.File)
		}
	}
	read = append(read, "hooks", packages.Manifest)
	for _, place := range places {
		files, _ := os.ReadDir(place[0])
		for _, f := range files {
			dir, meant := place[1], conf.Meant(f.Name(), read...)
			if pinsMeant.MatchString(f.Name()) {
				dir, meant = l.folder(conf.Workspace), pins.File
			}
			if found, right := filepath.Join(place[0], f.Name()), filepath.Join(dir, meant); meant != "" && found != right {
				local := l.site.Copy.Local
				strays = append(strays, Problem{File: local(found), Message: "this file is not read: its name must be " + local(right)})
			}
		}
	}
	return strays
}

// warnOfIdleHooks says, now that every tool is known, which of the repository's hooks name none of them.
func (c *catalog) warnOfIdleHooks(s *setup) {
	names := []string{loop.LoadSkillName}
	c.mu.Lock()
	entries, complete := slices.Concat(c.runtime.globals, s.fixed), true
	for _, source := range s.sources {
		entries, complete = append(entries, source.entries...), complete && (len(source.entries) > 0 || source.from.bridged())
	}
	c.mu.Unlock()
	for _, own := range s.bundleTools {
		entries = append(entries, own...)
	}
	for _, e := range entries {
		names = append(names, e.info.Name)
	}
	for _, h := range s.chain {
		if p := h.Program(); complete && p.Origin.Scope == conf.Workspace && h.Site().Package == nil {
			if err := h.Unmatched(names, false); err != nil {
				c.site.Log.Warn(fmt.Sprintf("%s: %s: %v", p.Origin, p, err))
			}
		}
	}
}
