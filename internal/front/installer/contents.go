package installer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
)

// Contents is what a package declares, as it is written.
type Contents []item

type item struct {
	kind, name string
	fields     []field
}

type field struct{ key, value string }

func (i item) String() string { return i.kind + " " + plain.Line(i.name) }

func (i item) get(key string) string {
	if at := slices.IndexFunc(i.fields, func(f field) bool { return f.key == key }); at >= 0 {
		return i.fields[at].value
	}
	return ""
}

// runs is true of all that needs consent: everything but the rules that grant nothing.
func (i item) runs() bool { return i.kind != "rule" }

// ContentsOf reads a package, which may be nil.
func ContentsOf(p *packages.Package) (c Contents) {
	if p == nil {
		return nil
	}
	add := func(f *conf.File, kind, name string, n *conf.Node) {
		i := item{kind: kind, name: name}
		for key, value := range n.Members() {
			if key != "name" {
				i.fields = append(i.fields, field{key, spelt(value)})
			}
		}
		if passed := f.Root.Get("pass_env"); passed != nil && i.runs() {
			i.fields = append(i.fields, field{"pass_env", string(passed.JSON())})
		}
		c = append(c, i)
	}
	named := func(f *conf.File, key, kind, prefix string) {
		for name, n := range f.Root.Get(key).Members() {
			add(f, kind, prefix+name, n)
		}
	}
	named(p.Find("tools"), "tools", "tool", "")
	named(p.Find("plugins"), "plugins", "plugin", "")
	named(p.Find("mcp"), "mcpServers", "server", "")
	file := p.Find("hooks")
	seen := map[string]int{}
	for _, n := range file.Root.Get("hooks").Items() {
		kind, name := "hook", cmp.Or(n.Get("name").Text(), n.Get("pack").Text())
		if n.Get("command") == nil && n.Get("url") == nil {
			kind = "rule"
		}
		rule := hooks.Hook{Pack: n.Get("pack").Text(), Decision: hooks.Decision(n.Get("decision").Text())}
		if chain.Grants(rule) && n.Get("mode").Text() != hooks.Monitor {
			kind = "grant"
		}
		if seen[name]++; seen[name] > 1 { // hooks may share a name
			name += fmt.Sprintf(" (%d)", seen[name])
		}
		add(file, kind, name, n)
	}
	if dir, _ := p.Locate("bundles"); dir != "" { // as a workspace reads them: through any link
		for _, bundle := range p.Names("bundles") {
			named(conf.Find(filepath.Join(dir, bundle), "tools", p.Origin.Scope), "tools", "bundle's tool", bundle+"/")
		}
	}
	return c
}

// spelt gives text without the quotes and escapes that would make a rule hard to read.
func spelt(n *conf.Node) string {
	if n.IsList() || n.IsObject() {
		return string(n.JSON())
	}
	return strings.TrimSpace(n.Text())
}

// HasPrograms reports whether the package would start, contact or grant anything.
func (c Contents) HasPrograms() bool { return slices.ContainsFunc(c, item.runs) }

// OnlyGrants reports whether its grants are all that needs consent.
func (c Contents) OnlyGrants() bool {
	return !slices.ContainsFunc(c, func(i item) bool { return i.runs() && i.kind != "grant" })
}

// HasHookPrograms reports whether it would start or contact anything to judge a call.
func (c Contents) HasHookPrograms() bool {
	return slices.ContainsFunc(c, func(i item) bool { return i.kind == "hook" })
}

// Programs describes all that the package would run, a line each, for a user who is asked to consent.
func (c Contents) Programs() (lines []string) {
	for _, i := range c {
		if !i.runs() {
			continue
		}
		lines = append(lines, i.String())
		for _, f := range i.fields {
			if !slices.Contains([]string{"description", "input_schema", "timeout_ms", "side_effect"}, f.key) {
				lines = append(lines, "    "+plain.Line(f.key+": "+f.value))
			}
		}
	}
	return lines
}

// taken leaves out the tools that the package's entry does not want.
func taken(p *packages.Package) Contents {
	return slices.DeleteFunc(ContentsOf(p), func(i item) bool { return i.kind == "tool" && !p.Takes(i.name) })
}

// Compare writes what sets one version of a package apart from an older one, which may be nil.
func Compare(w io.Writer, older, newer *packages.Package) {
	before, after := taken(older), taken(newer)
	find := func(c Contents, i item) int {
		return slices.IndexFunc(c, func(other item) bool { return other.String() == i.String() })
	}
	for _, i := range after {
		if at := find(before, i); at < 0 {
			summary := cmp.Or(i.get("description"), i.get("reason"), i.get("when"), i.get("command"), i.get("url"))
			if pack := i.get("pack"); pack != "" {
				summary = "the built-in pack " + pack
			}
			fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("  + %s  %s", i, plain.Cut(summary, 100)), " "))
		} else if !slices.Equal(before[at].fields, i.fields) {
			fmt.Fprintf(w, "  ~ %s\n", i)
			compareFields(w, before[at], i)
		}
	}
	for _, i := range before {
		if find(after, i) < 0 {
			fmt.Fprintf(w, "  - %s\n", i)
		}
	}
	if older == nil {
		for _, folder := range packages.Folders {
			for _, name := range newer.Names(folder) {
				fmt.Fprintf(w, "  + %s %s\n", strings.TrimSuffix(folder, "s"), plain.Line(name))
			}
		}
	} else if changed := newer.Changes(older); len(changed) > 0 {
		fmt.Fprintf(w, "  %s changed: %s\n", plural.Count(len(changed), "file"), plain.Cut(strings.Join(changed, ", "), 400))
	}
}

func compareFields(w io.Writer, before, after item) {
	var keys []string
	for _, f := range slices.Concat(after.fields, before.fields) {
		if slices.Contains(keys, f.key) || before.get(f.key) == after.get(f.key) {
			continue
		}
		keys = append(keys, f.key)
		for _, side := range []field{{"-", before.get(f.key)}, {"+", after.get(f.key)}} {
			if side.value != "" {
				fmt.Fprintf(w, "      %s %s\n", side.key, plain.Line(f.key+": "+side.value))
			}
		}
	}
}

var manifests = []string{"tools", "plugins", "mcp", "hooks"}

// CheckLayout refuses a package that names others, whose hooks would be missing, and one in which basisd finds nothing.
func CheckLayout(p *packages.Package) error {
	has := func(manifest string) bool { return slices.ContainsFunc(conf.Spellings("", manifest), p.Has) }
	if has(packages.Manifest) || p.Has(packages.Lock) {
		return errors.New("it names packages of its own, and packages do not nest: its authors must remove that list")
	} else if slices.ContainsFunc(packages.Folders, p.Has) || slices.ContainsFunc(manifests, has) {
		return nil
	}
	const nothing = "it has no file of tools, plugins, mcp or hooks, and no skills/, templates/ or bundles/: "
	for _, file := range p.Files() {
		if slices.ContainsFunc(manifests, func(name string) bool { return slices.Contains(conf.Spellings("", name), path.Base(file)) }) {
			return fmt.Errorf(nothing+"did you mean --path %s?", path.Join(p.Pin.Path, path.Dir(file)))
		}
	}
	return errors.New(nothing + "name the package's folder with --path")
}

// Warnings finds what a package's authors, or its entry's, meant to apply and does not.
// offered is the tools of its plugins and servers, which counts only if they have all started.
func Warnings(p *packages.Package, offered []string, started bool) (warnings []string) {
	for _, file := range p.Names(".") {
		if meant := conf.Meant(file, "tools", "plugins", "hooks"); meant != "" && meant != file {
			warnings = append(warnings, fmt.Sprintf("its %s is not read: its authors must name it %s", plain.Line(file), meant))
		}
	}
	names := slices.Clone(offered)
	for _, i := range ContentsOf(p) {
		if i.kind == "tool" {
			names = append(names, i.name)
		} else if (i.kind == "plugin" || i.kind == "server") && !started {
			return warnings
		}
	}
	for _, pattern := range p.Tools {
		if !slices.ContainsFunc(names, func(name string) bool { ok, _ := path.Match(pattern, name); return ok }) {
			const format = `%q in its "tools" list brings no tool: it is misspelt, or another entry has the name`
			warnings = append(warnings, fmt.Sprintf(format, pattern))
		}
	}
	return warnings
}
