package host

import (
	"fmt"
	"maps"
	"slices"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/config/conf"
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
	tools []*command.Tool
}

// discoverBundles returns the nearest bundle of each name, by name.
func (w *Workspace) discoverBundles(d *declarations) (found []foundBundle) {
	if w.recipe.hooksOnly {
		return nil
	}
	byName := map[string]foundBundle{}
	for _, b := range bundle.BuiltIn() {
		byName[b.Name] = foundBundle{Bundle: b}
	}
	for _, scope := range []conf.Scope{conf.Global, conf.Workspace} {
		for _, b := range bundle.Read(under(w.folder(scope), "bundles"), scope, d.watch) {
			site := w.site()
			site.Base = b.Dir
			d.note(b.File)
			tools := gather(d, site, command.Check, nil, command.Read, []*conf.File{d.find(b.Dir, "tools", scope)})
			// A bundle may have been chosen for what it cannot do, and a stranger must not redefine it.
			if _, taken := byName[b.Name]; !taken || site.Copy == nil || scope == conf.Global {
				byName[b.Name] = foundBundle{b, tools}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		found = append(found, byName[name])
	}
	return found
}

// kits is the bundles, ready for runs. A bundle's own tools claim no name: only its agents reach them.
type kits struct {
	bundles  []loop.Bundle
	ownTools map[string][]*entry
	own      *loop.Bundle // the one that the workspace was opened as, if any
}

func (w *Workspace) newKits(found []foundBundle) (kits, error) {
	k := kits{ownTools: map[string][]*entry{}}
	var names []string
	for _, b := range found {
		offered := roster.Default()
		var own []string
		for _, t := range b.tools {
			e, err := newEntry(t, provenance{source: "bundle:" + b.Name, program: t.Program(), digest: t.Digest()})
			if err != nil {
				return kits{}, err
			}
			k.ownTools[b.Name], own = append(k.ownTools[b.Name], e), append(own, e.info.Name)
		}
		if b.Tools != nil {
			offered = roster.Only(slices.Concat(b.Tools, own, []string{loop.ReadResultName})...)
		}
		names, k.bundles = append(names, b.Name), append(k.bundles, loop.Bundle{
			Name: b.Name, Description: b.Description, Prompt: b.Prompt, Offers: offered.Offers,
			Budget: agent.Budget{Time: b.Time, Tokens: b.Tokens, Steps: b.Steps},
		})
	}
	if name := w.recipe.bundle; name != "" {
		i := slices.Index(names, name)
		if i < 0 {
			return kits{}, &UnknownBundleError{name, spell.Hint(name, names)}
		}
		k.own = &k.bundles[i]
	}
	return k, nil
}

// checkBundleTools keeps a bundle from standing in for a tool of the runtime's, which rules know by name.
func (w *Workspace) checkBundleTools(d *declarations) {
	for _, b := range d.bundles {
		for _, t := range b.tools {
			if name := t.Spec().Name; w.runtime.reserves(name) {
				d.problems = append(d.problems, conf.Problem{Origin: t.Program().Origin, Message: fmt.Sprintf(nameIsOurs, t.Program())})
			}
		}
	}
}

// toolsFor returns the view's tools, and those of a subagent's bundle that have other names.
func (w *Workspace) toolsFor(v *view, bundle string) map[string]*entry {
	if len(v.ownTools[bundle]) == 0 {
		return v.tools
	}
	tools := maps.Clone(v.tools)
	for _, e := range v.ownTools[bundle] {
		if tools[e.info.Name] == nil && w.recipe.offers(e.info) {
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
