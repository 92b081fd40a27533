package host

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// WithPackagesDraft reads text in place of the list of packages, or the lock, at path. It is for trying a change before it
// is saved, so the gate is asked about the programs of a drafted lock even if that is the user's or the system's.
func (b WorkspaceBuilder) WithPackagesDraft(path, text string) WorkspaceBuilder {
	b.drafts = appended(b.drafts, draft{path, text})
	return b
}

type draft struct{ path, text string }

// drafted returns the draft that has one of the paths, or else f.
func (d *discovery) drafted(f *conf.File, paths ...string) *conf.File {
	for _, other := range d.drafts {
		if slices.Contains(paths, other.path) {
			f = conf.Parse(other.path, f.Scope, []byte(other.text))
		}
	}
	return f
}

var errNotFetched = errors.New("a private copy does not fetch packages, and this version is not installed on the server: " +
	"the operator can install it, with `basisd packages sync` in a checkout there")

// readPackages takes in the hooks of the packages that dir names and, if whole, keeps the packages for their other files.
func (d *discovery) readPackages(site launch.Site, dir string, lock *conf.File, whole bool) {
	manifest := d.drafted(d.findIn(dir, packages.Manifest, lock.Scope), conf.Spellings(dir, packages.Manifest)...)
	list := packages.Join(manifest, d.drafted(lock, filepath.Join(dir, packages.Lock)))
	d.guardFiles, site.Draft = append(d.guardFiles, list.Lock), list.Lock != lock
	d.note(list.Manifest)
	d.note(list.Lock)
	if len(list.Problems()) > 0 {
		d.guardFiles = append(d.guardFiles, list.Manifest)
		return
	}
	d.unlisted = append(d.unlisted, list.Unlisted...)
	whole = whole && manifest.Root.Get(packages.Key) != nil // only that says which tools to take
	store := packages.StoreOf(lock.Scope, d.runtime.packagesFrom)
	for _, e := range list.Entries {
		d.watch(store.Watched(e)...)
		p, err := store.Open(e)
		if errors.Is(err, packages.ErrNotInstalled) && site.Copy != nil && lock.Scope == conf.Workspace {
			err = errNotFetched
		}
		earlier := len(d.problems)
		if err != nil {
			d.problems = append(d.problems, e.Problem(err.Error()))
		} else if d.readPackageHooks(site.In(p)); whole {
			tools := site.In(p)
			tools.Root = d.site.Root // which may be in another worktree than its hooks
			d.packages = append(d.packages, tools)
		}
		if len(d.problems) > earlier { // a workspace that is open already must not go on without those hooks
			d.hooks = append(d.hooks, chain.Missing(site, e.Name, d.problems[earlier]))
		}
	}
}

func (d *discovery) readPackageHooks(site launch.Site) {
	// The user and the repository may well name the same one.
	if slices.ContainsFunc(d.hooks, func(h *chain.Participant) bool {
		other := h.Site()
		samePlace := other.Root == site.Root || other.Root == d.site.Root && site.Root == d.home
		return other.Package != nil && other.Package.Pin.Hash == site.Package.Pin.Hash && samePlace
	}) {
		return
	}
	f := site.Package.Find("hooks")
	d.hooks = append(d.hooks, chain.Read(site, f)...)
	d.noteIn(site.Package, f)
}

// packagesOf yields the site of each of a scope's packages, in their file's order.
func (d *discovery) packagesOf(scope conf.Scope) iter.Seq[*launch.Site] {
	return func(yield func(*launch.Site) bool) {
		for i, site := range d.packages {
			if site.Package.Origin.Scope == scope && !d.noDiscovery && !yield(&d.packages[i]) {
				return
			}
		}
	}
}

// packageFolders returns that folder of each of a scope's packages that has one.
func (d *discovery) packageFolders(scope conf.Scope, name string) (dirs []string) {
	for site := range d.packagesOf(scope) {
		dirs = append(dirs, d.locate(site.Package, name))
	}
	return dirs
}

// locate returns "" for a folder that the package lacks, or that has been changed.
func (d *discovery) locate(p *packages.Package, folder string) string {
	dir, err := p.Locate(folder)
	if err != nil {
		d.problems = append(d.problems, p.Problem(err.Error()))
	}
	return dir
}

// noteIn is note for a file that may be a package's.
func (d *discovery) noteIn(p *packages.Package, f *conf.File) {
	earlier := len(d.problems)
	d.note(f)
	for i := earlier; p != nil && i < len(d.problems); i++ {
		d.problems[i] = p.Blame(d.problems[i])
	}
}

// wanted applies the "tools" of a package's entry, as far as it can be known before anything starts.
func (i item) wanted() bool {
	p := i.site.Package
	if t, ok := i.Entry.(tool.Tool); ok && p != nil {
		return p.Takes(t.Spec().Name)
	} else if server, ok := i.Entry.(*bridge.Client); ok && p != nil {
		return p.MayTake(server.Prefix())
	}
	return p == nil || p.MayTake("")
}

// shares reports whether an entry stays beside an earlier one of its name. A scope's own entry, or a nearer scope's, hides
// the other. Two packages of one scope are equals: their plugins both stay, since only tools' names count, and anything else clashes.
func (d *discovery) shares(holder, next item) bool {
	a, b := holder.site.Package, next.site.Package
	if a == nil || b == nil || a.Origin.Scope != b.Origin.Scope {
		return false
	}
	if !next.isPlugin() {
		const format = `package %q also has the %s: give one of the two a "tools" list that leaves it out`
		d.problems = append(d.problems, b.Problem(fmt.Sprintf(format, a.Name, next.Program())))
	}
	return next.isPlugin()
}

// outranks reports whether a's tool hides b's of the same name, where the files could not tell because one is a plugin's.
// That takes a package on one side: elsewhere the two clash, and their user can rename one.
func outranks(a, b provenance) bool {
	if a.site == nil || b.site == nil || a.site.Package == nil && b.site.Package == nil {
		return false
	}
	mine, theirs := a.program.Origin.Scope, b.program.Origin.Scope
	return mine < theirs || mine == theirs && a.site.Package == nil
}

func (e *entry) from() provenance { return provenance{site: e.site, program: e.program} }

// withoutOutranked leaves out the entries that another hides.
func withoutOutranked(entries []*entry) []*entry {
	if !slices.ContainsFunc(entries, func(e *entry) bool { return e.source != nil }) {
		return entries // the files have settled it
	}
	byName := map[string][]*entry{}
	for _, e := range entries {
		byName[e.info.Name] = append(byName[e.info.Name], e)
	}
	return slices.DeleteFunc(entries, func(e *entry) bool {
		return slices.ContainsFunc(byName[e.info.Name], func(other *entry) bool { return outranks(other.from(), e.from()) })
	})
}

// packageWarnings finds what the lists of packages say, and does not apply.
func (d *declarations) packageWarnings() (problems []conf.Problem) {
	for _, e := range d.unlisted {
		problems = append(problems, e.Problem("it is locked but not listed, so its hooks and tools do not apply: "+
			"list it again, or run "+e.Command("remove "+e.Name)))
	}
	holders := map[string]string{}
	for _, site := range d.packages {
		p := site.Package
		if drift := p.Drift(); drift != "" {
			problems = append(problems, conf.Problem{Origin: p.Origin, Message: drift})
		}
		for _, folder := range packages.Folders {
			for _, name := range p.Names(folder) {
				key := fmt.Sprint(p.Origin.Scope, folder, name)
				if holders[key] = cmp.Or(holders[key], p.Name); holders[key] != p.Name {
					const format = "its %s/%s is not used, because package %q has one too"
					problems = append(problems, p.Problem(fmt.Sprintf(format, folder, name, holders[key])))
				}
			}
		}
	}
	return problems
}
