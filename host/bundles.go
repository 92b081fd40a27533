package host

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/bundle"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/internal/tools/command"
	"github.com/basisd/basisd/roster"
	"github.com/basisd/basisd/tool"
)

// Bundle is a kind of agent that a workspace knows.
type Bundle struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// UnknownBundleError is a WithBundle whose name no bundle has.
type UnknownBundleError struct{ Name, hint string }

func (e *UnknownBundleError) Error() string {
	return fmt.Sprintf("there is no bundle %.80q: %s", e.Name, e.hint)
}

// foundBundle is a bundle with the tools that it declares.
type foundBundle struct {
	bundle.Bundle
	site     *launch.Site
	tools    []*command.Tool
	manifest bool // it has a file of tools
}

// readBundles finds the nearest bundle of each name.
func (d *discovery) readBundles() {
	if d.hooksOnly {
		return
	}
	byName := map[string]foundBundle{}
	for _, b := range bundle.BuiltIn() {
		byName[b.Name] = foundBundle{Bundle: b}
	}
	read := func(from launch.Site, dir string, scope conf.Scope) {
		for _, b := range bundle.Read(dir, scope, d.watch) {
			site, file := from, d.findIn(b.Dir, "tools", scope)
			if site.Base = b.Dir; site.Package != nil && file.Path != "" {
				file.Path = site.Package.Label(file.Path)
			}
			tools := command.Read(site, file)
			d.noteIn(site.Package, b.File)
			d.noteIn(site.Package, file)
			// A bundle may have been chosen for what it cannot do, and a stranger must not redefine it.
			if _, taken := byName[b.Name]; !taken || site.Copy == nil || scope != conf.Workspace {
				byName[b.Name] = foundBundle{b, &site, tools, file.Path != ""}
			}
		}
	}
	for _, scope := range []conf.Scope{conf.System, conf.Global, conf.Workspace} {
		for _, site := range slices.Backward(slices.Collect(d.packagesOf(scope))) {
			read(*site, d.locate(site.Package, "bundles"), scope)
		}
		if scope != conf.System {
			read(d.site, under(d.folder(scope), "bundles"), scope)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		d.bundles = append(d.bundles, byName[name])
		for _, t := range byName[name].tools {
			if d.runtime.reserves(t.Spec().Name) { // rules know those by name
				d.problems = append(d.problems, conf.Problem{Origin: t.Program().Origin, Message: fmt.Sprintf(nameIsOurs, t.Program())})
			}
		}
	}
}

// bundleSet is the bundles, ready for runs. A bundle's own tools claim no name: only its agents reach them.
type bundleSet struct {
	bundles     []loop.Bundle
	bundleTools map[string][]*entry
	own         *loop.Bundle // the one that the workspace was opened as, if any
}

func (l *loader) newBundleSet(found []foundBundle) (bundleSet, error) {
	k := bundleSet{bundleTools: map[string][]*entry{}}
	var names []string
	for _, b := range found {
		offered := roster.Default()
		var own []string
		for _, t := range b.tools {
			e, err := newEntry(t, provenance{source: "bundle:" + b.Name, site: b.site, program: t.Program(), digest: t.Digest()})
			if err != nil {
				return bundleSet{}, err
			}
			k.bundleTools[b.Name], own = append(k.bundleTools[b.Name], e), append(own, e.info.Name)
		}
		if b.Tools != nil {
			offered = roster.Only(slices.Concat(b.Tools, own, []string{loop.ReadResultName})...)
		}
		names, k.bundles = append(names, b.Name), append(k.bundles, loop.Bundle{
			Name: b.Name, Description: b.Description, Prompt: b.Prompt, Offers: offered.Offers,
			Budget: agent.Budget{Time: b.Time, Tokens: b.Tokens, Steps: b.Steps},
		})
	}
	if name := l.bundle; name != "" {
		i := slices.Index(names, name)
		if i < 0 {
			return bundleSet{}, &UnknownBundleError{name, spell.Hint(name, names)}
		}
		k.own = &k.bundles[i]
	}
	return k, nil
}

// toolsFor returns the view's tools, and those of a subagent's bundle that have other names.
func (v *view) toolsFor(bundle string, offers func(ToolInfo) bool) map[string]*entry {
	if len(v.bundleTools[bundle]) == 0 {
		return v.tools
	}
	tools := maps.Clone(v.tools)
	for _, e := range v.bundleTools[bundle] {
		if tools[e.info.Name] == nil && offers(e.info) {
			tools[e.info.Name] = e
		}
	}
	return tools
}

// misspeltRosters finds the names in bundles' rosters that no tool has, and that are a slip away from one.
func misspeltRosters(bundles []foundBundle, tools []string) (problems []Problem) {
	for _, b := range bundles {
		for _, name := range b.Tools {
			if meant := spell.Closest(name, tools); meant != "" && !slices.Contains(tools, name) && tool.CheckName(name) == nil {
				line := b.File.Root.Nearest("runtime", "tools").Origin().Line
				problems = append(problems, Problem{b.File.Path, line, fmt.Sprintf("no tool is called %q: did you mean %q?", name, meant)})
			}
		}
	}
	return problems
}

// undeclaredPrograms finds the bundles that have programs in tools/, and no manifest to make tools of them.
func (l *loader) undeclaredPrograms(bundles []foundBundle) (problems []Problem) {
	const advice = `these programs are not tools until the bundle declares them: add a tools.json beside this folder, such as ` +
		`{"schema": 1, "tools": {"NAME": {"description": "What it does.", "command": [%q]}}}`
	for _, b := range bundles {
		if b.Dir == "" || b.manifest {
			continue
		}
		dir := filepath.Join(b.Dir, "tools")
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() { // a private copy's link could lead anywhere
			continue
		}
		files, _ := os.ReadDir(dir)
		if i := slices.IndexFunc(files, func(f os.DirEntry) bool { return !f.IsDir() && !strings.HasPrefix(f.Name(), ".") }); i >= 0 {
			problems = append(problems, Problem{File: l.site.Copy.Local(dir), Message: fmt.Sprintf(advice, "./tools/"+files[i].Name())})
		}
	}
	return problems
}
