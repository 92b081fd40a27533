package host

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/engine"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/kinds"
)

// declarations is what the builder and the files say, with precedence applied. Nothing in it has started.
type declarations struct {
	items   []item
	servers []*bridge.Client // those among the items, and those that only hold a name
	pins    pinFile
	hooks   chain.Chain
	configs []model.Config // the nearest first
	guide   *guide.Guide
	places  guide.Places // where it was looked for
	bundles []foundBundle

	packages []launch.Site    // those whose tools apply, the outermost scope's first
	unlisted []packages.Entry // those that only a lock still names

	files, guardFiles []*conf.File
	stamps            stamp.Set // of all that a change could show in, taken before it was read
	problems          []conf.Problem
}

// item is an entry that declares tools, of any kind.
type item struct {
	kinds.Entry
	kind string
	site *launch.Site
}

// discovery is one reading of the files.
type discovery struct {
	*loader
	declarations
}

// folder returns where a scope's files are, or "" if they are not to be read.
func (l *loader) folder(scope conf.Scope) string {
	switch {
	case scope == conf.System:
		return folders.System
	case l.noDiscovery:
		return ""
	case scope == conf.Global:
		return l.runtime.configDir
	}
	return filepath.Join(l.site.Copy.Origin(l.home), ".basis")
}

func (l *loader) discover() *declarations {
	d := &discovery{l, declarations{stamps: stamp.Set{}, problems: l.unsafe, guide: &guide.Guide{}}}
	if len(d.problems) > 0 {
		return &d.declarations
	}
	d.readHooks() // first, since it finds the packages
	for _, k := range kinds.All {
		d.readKind(k)
	}
	d.readPins()
	d.readConfigs()
	d.readBundles()
	d.places = d.guidePlaces()
	d.guide = guide.Read(d.places)
	maps.Copy(d.stamps, d.guide.Stamps)
	d.holdToCopy()
	return &d.declarations
}

// readKind gathers the supplied entries, and then each scope's own and its packages'. The first with a name has it.
func (d *discovery) readKind(k kinds.Kind) {
	holders := map[string]item{}
	add := func(site *launch.Site, e kinds.Entry) {
		next, name := item{e, k.Name, site}, e.Program().Name
		holder, taken := holders[name]
		if !next.wanted() || taken && !d.shares(holder, next) {
			return
		}
		server, bridged := e.(*bridge.Client)
		if bridged {
			d.servers = append(d.servers, server)
		}
		if holders[name] = next; !bridged || !server.Skipped() {
			d.items = append(d.items, next)
		}
		if next.isPlugin() {
			d.watch(site.Code(e.Program())...)
		}
	}
	for _, s := range d.supplied {
		if s.kind == k.Name {
			e, faults := s.check(d.site)
			d.problems = append(d.problems, faults.Problems(e.Program().String())...)
			add(&d.site, e)
		}
	}
	if d.hooksOnly || d.noDiscovery || k.Name == kinds.MCP && bridge.Nested(d.home) {
		return
	}
	read := func(site *launch.Site, f *conf.File) {
		for _, e := range k.Read(*site, f) {
			add(site, e)
		}
		d.noteIn(site.Package, f)
	}
	switch f := d.rootFileOf(k); {
	case f == nil:
	case d.noRootMCP: // the file is the agent's, and so are its faults. Its servers keep their names, so that none comes twice
		for _, e := range k.Read(d.site, f) {
			holders[e.Program().Name] = item{e, k.Name, &d.site}
		}
	default:
		read(&d.site, f)
	}
	for _, scope := range []conf.Scope{conf.Workspace, conf.Global, conf.System} {
		if f := d.fileOf(k, scope); f != nil {
			read(&d.site, f)
		}
		for site := range d.packagesOf(scope) {
			read(site, site.Package.Find(k.File))
		}
	}
}

func (i item) isPlugin() bool {
	_, stays := i.Entry.(kinds.Provider)
	_, bridged := i.Entry.(*bridge.Client)
	return stays && !bridged
}

// fileOf returns a scope's own file of a kind, or nil if it is not to be read.
func (d *discovery) fileOf(k kinds.Kind, scope conf.Scope) *conf.File {
	dir := d.folder(scope)
	if dir == "" || scope == conf.System || k.Name == kinds.MCP && d.noMCP {
		return nil
	}
	return d.findIn(dir, k.File, scope)
}

// rootFileOf returns the file that a kind shares with other agents, or nil if it has none or that is not to be read.
func (d *discovery) rootFileOf(k kinds.Kind) *conf.File {
	if k.InRoot == "" || d.noMCP {
		return nil
	}
	path := filepath.Join(d.site.Copy.Origin(d.home), k.InRoot)
	d.watch(path)
	return d.named(conf.Read(path, conf.Workspace))
}

// readHooks puts the repository's last, so that an operator's guard speaks before any program of the repository's starts.
// Each scope's packages come before its own file.
func (d *discovery) readHooks() {
	for _, h := range d.suppliedHooks {
		p, faults := chain.Check(d.site, h, conf.Origin{})
		d.hooks, d.problems = append(d.hooks, p), append(d.problems, faults.Problems(p.Program().String())...)
	}
	add := func(f *conf.File, read chain.Chain) {
		d.guardFiles, d.hooks = append(d.guardFiles, f), append(d.hooks, read...)
		d.note(f)
	}
	for _, scope := range []conf.Scope{conf.System, conf.Global, conf.Workspace} {
		switch dir := d.folder(scope); {
		case dir == "":
		case scope != conf.Workspace || d.hookMemory == "" || d.site.Copy != nil:
			d.watch(filepath.Join(dir, packages.Lock))
			lock, own := d.named(packages.ReadLock(dir, scope)), d.findIn(dir, "hooks", scope)
			d.readPackages(d.site, dir, cmp.Or(d.lastGood(lock, packages.Key), lock), true)
			read := chain.Read(d.site, own) // first, since that finds its problems
			if good := d.lastGood(own, "hooks"); good != nil {
				add(good, chain.Read(d.site, good))
			} else {
				add(own, read)
			}
			d.keepIfGood(lock, packages.Key)
			d.keepIfGood(own, "hooks")
		default:
			for _, found := range lasting.Find(d.hookMemory, d.home, d.watch) {
				site := d.site
				site.Root = found.Root // those of a workspace around this one work from their own root
				whole := site.Root == d.home && !found.Lock.Remembered
				d.readPackages(site, filepath.Join(site.Root, ".basis"), found.Lock.File, whole)
				add(found.Own.File, chain.Read(site, found.Own.File))
				if err := errors.Join(found.Own.Keep(), found.Lock.Keep()); err != nil {
					site.Log.Warn("the hooks could not be remembered, so they would go with their file", "error", err)
				}
			}
		}
	}
}

func (d *discovery) readConfigs() {
	scopes := []conf.Scope{conf.Workspace, conf.Global}
	switch {
	case d.config != nil:
		d.configs, scopes = []model.Config{*d.config}, nil
	case d.hooksOnly:
		scopes = nil
	case d.site.Copy != nil: // a stranger does not choose the model
		scopes = scopes[1:]
	}
	for _, f := range d.find("config", scopes...) {
		d.configs = append(d.configs, engine.ReadConfig(f))
		d.note(f)
	}
}

func (d *discovery) watch(paths ...string) { maps.Copy(d.stamps, stamp.Take(paths...)) }

// find returns the file of that name in each scope that is read.
func (d *discovery) find(name string, scopes ...conf.Scope) (files []*conf.File) {
	for _, scope := range scopes {
		if dir := d.folder(scope); dir != "" {
			files = append(files, d.findIn(dir, name, scope))
		}
	}
	return files
}

func (d *discovery) findIn(dir, name string, scope conf.Scope) *conf.File {
	d.watch(conf.Spellings(dir, name)...)
	return d.named(conf.Find(dir, name, scope))
}

// named gives a file the name that its entries' origins are to have.
func (d *discovery) named(f *conf.File) *conf.File {
	f.Path = d.site.Copy.Local(f.Path)
	return f
}

// note takes in a file that has been read.
func (d *discovery) note(f *conf.File) {
	slices.SortStableFunc(f.Problems, func(a, b conf.Problem) int { return a.Line - b.Line })
	d.files = append(d.files, f)
	for _, p := range f.Problems {
		if p.Line > 0 || !slices.Contains(d.problems, p) { // each file in a folder has the folder's
			d.problems = append(d.problems, p)
		}
	}
}
