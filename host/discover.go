package host

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/command"
	"github.com/basisd/basisd/internal/tools/pluginhost"
)

// declarations is what the builder and the files say, with precedence applied. Nothing in it has started.
type declarations struct {
	tools   []*command.Tool
	plugins []*pluginhost.Client
	servers []*bridge.Client
	hooks   chain.Chain
	configs []model.Config // the nearest first
	guide   *guide.Guide
	places  guide.Places // where it was looked for
	bundles []foundBundle

	files, hookFiles []*conf.File
	stamps           stamp.Set // of all that a change could show in, taken before it was read
	problems         []conf.Problem
	local            func(path string) string
}

func (w *Workspace) site() launch.Site {
	site := launch.Site{Root: w.root, Log: w.runtime.log, Folders: w.runtime.folders, Copy: w.private()}
	if site.Copy != nil { // the data folder holds the copy, which is the session's to change
		site.Folders = slices.DeleteFunc(append(slices.Clone(site.Folders), site.Copy.Snapshot), func(dir string) bool {
			dir, err := folders.Canonical(dir)
			return err == nil && folders.Holds(dir, w.root)
		})
	}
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
	return filepath.Join(w.origin(), ".basis")
}

func (w *Workspace) discover() *declarations {
	d := &declarations{stamps: stamp.Set{}, problems: w.settleCopy(), guide: &guide.Guide{}, local: w.local}
	if len(d.problems) > 0 {
		return d
	}
	site := w.site()
	find := func(name string, scopes ...conf.Scope) (files []*conf.File) {
		for _, scope := range scopes {
			if dir := w.folder(scope); dir != "" && (name == "hooks" || !w.recipe.hooksOnly) {
				files = append(files, d.find(dir, name, scope))
			}
		}
		return files
	}
	d.tools = firstByName(gather(d, site, command.Check, w.recipe.declared, command.Read, find("tools", conf.Workspace, conf.Global)))
	d.plugins = firstByName(gather(d, site, pluginhost.Check, w.recipe.plugins, pluginhost.Read, find("plugins", conf.Workspace, conf.Global)))
	for _, p := range d.plugins {
		d.watch(site.Code(p.Program())...)
	}

	var serverFiles []*conf.File
	if !w.recipe.noDiscovery && !w.recipe.noMCP && !bridge.Nested(w.root) {
		path := filepath.Join(w.origin(), ".mcp.json")
		d.watch(path)
		serverFiles = append([]*conf.File{d.named(conf.Read(path, conf.Workspace))}, find("mcp", conf.Global)...)
	}
	d.servers = slices.DeleteFunc(firstByName(gather(d, site, checkServer, w.recipe.servers, bridge.Read, serverFiles)), (*bridge.Client).Skipped)

	// An operator's guard speaks before any program of the repository's starts.
	d.hookFiles = find("hooks", conf.System, conf.Global)
	d.hooks = gather(d, site, chain.Check, w.recipe.hooks, chain.Read, d.hookFiles)
	w.discoverOwnHooks(d, site)

	if supplied := w.recipe.config; supplied != nil {
		d.configs = append(d.configs, *supplied)
	} else {
		scopes := []conf.Scope{conf.Workspace, conf.Global}
		if site.Copy != nil {
			scopes = scopes[1:]
		}
		for _, f := range find("config", scopes...) {
			d.configs = append(d.configs, readConfig(f))
			d.note(f)
		}
	}
	d.bundles = w.discoverBundles(d)
	w.checkBundleTools(d)
	d.places = w.places()
	d.guide = guide.Read(d.places)
	maps.Copy(d.stamps, d.guide.Stamps)
	if site.Copy != nil {
		d.limitPrograms()
		w.localProblems(d.problems)
		w.localGuide(d.guide)
		if site.Copy.Kind == "" {
			d.dropPrograms()
		}
	}
	return d
}

// discoverOwnHooks adds the repository's hooks. Those of a workspace around this one work from their own root.
func (w *Workspace) discoverOwnHooks(d *declarations, site launch.Site) {
	add := func(site launch.Site, f *conf.File) {
		d.hookFiles, d.hooks = append(d.hookFiles, f), append(d.hooks, chain.Read(site, f)...)
		d.note(f)
	}
	switch {
	case w.recipe.noDiscovery:
	case w.recipe.hookMemory == "" || site.Copy != nil:
		add(site, d.find(w.folder(conf.Workspace), "hooks", conf.Workspace))
	default:
		for _, found := range lasting.Find(w.recipe.hookMemory, w.root, d.watch) {
			site.Root = found.Root
			add(site, found.File)
			if err := found.Keep(); err != nil {
				w.runtime.log.Warn("the hooks could not be remembered, so they would go with their file", "error", err)
			}
		}
	}
}

func (d *declarations) watch(paths ...string) { maps.Copy(d.stamps, stamp.Take(paths...)) }

func (d *declarations) find(dir, name string, scope conf.Scope) *conf.File {
	d.watch(conf.Spellings(dir, name)...)
	return d.named(conf.Find(dir, name, scope))
}

// named gives a file the name that its entries' origins are to have.
func (d *declarations) named(f *conf.File) *conf.File {
	f.Path = d.local(f.Path)
	return f
}

// note takes in a file that has been read.
func (d *declarations) note(f *conf.File) {
	slices.SortStableFunc(f.Problems, func(a, b conf.Problem) int { return a.Line - b.Line })
	d.files, d.problems = append(d.files, f), append(d.problems, f.Problems...)
}

func checkServer(site launch.Site, s MCPServer, origin conf.Origin) (*bridge.Client, conf.Faults) {
	return bridge.Check(site, bridge.Server(s), origin)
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
		d.note(f)
	}
	return all
}

// programmed is an entry that names a program.
type programmed interface{ Program() launch.Program }

// firstByName drops the entries that an earlier one shadows.
func firstByName[T programmed](entries []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(e T) bool {
		shadowed := seen[e.Program().Name]
		seen[e.Program().Name] = true
		return shadowed
	})
}
