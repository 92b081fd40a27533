package host

import (
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/plugins"
)

// declarations is what the builder and the files say, with precedence applied. Nothing in it has started.
type declarations struct {
	tools    []*declared.Command
	plugins  []*plugins.Client
	hooks    hooks.Chain
	files    []*conf.File
	problems []conf.Problem
}

func (w *Workspace) site() launch.Site {
	site := launch.Site{Root: w.root, Log: w.runtime.log}
	if gate := w.recipe.gate; gate != nil {
		site.Gate = func(c launch.Consent) error { return guarded(func() error { return gate(Entry(c)) }) }
	}
	return site
}

// folder returns where a scope's files are, or "" if they are not to be read.
func (w *Workspace) folder(scope conf.Scope) string {
	switch {
	case scope == conf.System:
		return folders.System
	case w.recipe.noDiscovery:
		return ""
	case scope == conf.Global:
		return w.runtime.configDir
	}
	return filepath.Join(w.root, ".basis")
}

func (w *Workspace) discover() *declarations {
	d, site := &declarations{}, w.site()
	find := func(name string, scopes ...conf.Scope) (files []*conf.File) {
		for _, scope := range scopes {
			if dir := w.folder(scope); dir != "" {
				files = append(files, conf.Find(dir, name, scope))
			}
		}
		return files
	}
	d.tools = firstByName(gather(d, site, declared.Check, w.recipe.declared, declared.Read, find("tools", conf.Workspace, conf.Global)))
	d.plugins = firstByName(gather(d, site, plugins.Check, w.recipe.plugins, plugins.Read, find("plugins", conf.Workspace, conf.Global)))
	// An operator's guard speaks before any program of the repository's starts.
	d.hooks = gather(d, site, hooks.Check, w.recipe.hooks, hooks.Read, find("hooks", conf.System, conf.Global, conf.Workspace))
	return d
}

// gather collects one kind of entry: the supplied ones, then each file's.
func gather[Declared any, Checked programmed](
	d *declarations, site launch.Site,
	check func(launch.Site, Declared, conf.Origin) (Checked, conf.Faults), supplied []Declared,
	read func(launch.Site, *conf.File) []Checked, files []*conf.File,
) (all []Checked) {
	for _, declaration := range supplied {
		checked, faults := check(site, declaration, conf.Origin{})
		all, d.problems = append(all, checked), append(d.problems, faults.Problems(checked.Program().String())...)
	}
	for _, f := range files {
		all = append(all, read(site, f)...)
		slices.SortStableFunc(f.Problems, func(a, b conf.Problem) int { return a.Line - b.Line })
		d.files, d.problems = append(d.files, f), append(d.problems, f.Problems...)
	}
	return all
}

// programmed is an entry that names a program.
type programmed interface{ Program() launch.Program }

// firstByName drops the entries of files that an earlier one shadows. Supplied
// entries never shadow each other: the ledger refuses a name that is given twice.
func firstByName[T programmed](entries []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(e T) bool {
		p := e.Program()
		shadowed := seen[p.Name] && p.Origin.Scope != conf.Supplied
		seen[p.Name] = true
		return shadowed
	})
}
