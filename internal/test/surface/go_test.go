package surface

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// goAPI describes packages from the compiler's export data, which spares a type check of all that they import.
func goAPI(t *testing.T, packages []goPackage) (lines, leaks []string) {
	args := []string{"-export"}
	for _, p := range packages {
		args = append(args, p.ImportPath)
	}
	for _, p := range list(t, args...) {
		open := func(string) (io.ReadCloser, error) { return os.Open(p.Export) }
		compiled, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(p.ImportPath)
		must(t, err)
		d := describe(compiled)
		lines, leaks = append(lines, d.lines...), append(leaks, d.leaks...)
	}
	return lines, leaks
}

// description is a package's exports, a line for each thing that a program could lean on.
type description struct {
	pkg    *types.Package
	lines  []string
	leaks  []string // the lines that name a type which a program cannot name
	hidden []string // such types, in the line being written
}

func describe(pkg *types.Package) *description {
	d := &description{pkg: pkg}
	for _, name := range slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) }) {
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.say("const %s %s = %s", name, d.spell(o.Type()), o.Val().ExactString())
		case *types.Var:
			d.say("var %s %s", name, d.spell(o.Type()))
		case *types.Func:
			d.say("func %s%s%s", name, d.parameters(o.Signature().TypeParams()), d.signature(o.Signature()))
		case *types.TypeName:
			if alias, ok := o.Type().(*types.Alias); ok {
				d.say("type %s%s = %s", name, d.parameters(alias.TypeParams()), d.spell(alias.Rhs()))
			} else {
				d.definition(o.Type().(*types.Named))
			}
		}
	}
	return d
}

func (d *description) say(format string, args ...any) {
	line := "pkg " + strings.TrimPrefix(d.pkg.Path(), module) + ", " + fmt.Sprintf(format, args...)
	d.lines = append(d.lines, line)
	if d.hidden != nil {
		d.leaks, d.hidden = append(d.leaks, line+" names "+strings.Join(d.hidden, " and ")), nil
	}
}

func (d *description) definition(named *types.Named) {
	name := named.Obj().Name()
	head := "type " + name + d.parameters(named.TypeParams())
	switch u := named.Underlying().(type) {
	case *types.Struct:
		d.say("%s struct", head)
		d.fields(head, u)
	case *types.Interface:
		// One line names every method, so that it leaves the listing when one is added: that would break
		// each implementation. An interface with an unexported method has none elsewhere, and may grow.
		var names []string
		for m := range u.Methods() {
			if names = append(names, m.Name()); m.Exported() {
				d.say("%s interface, %s%s", head, m.Name(), d.signature(m.Signature()))
			}
		}
		if slices.ContainsFunc(names, func(name string) bool { return !token.IsExported(name) }) {
			d.say("%s interface, unexported methods", head)
		} else if u.IsMethodSet() {
			d.say("%s interface { %s }", head, strings.Join(names, ", "))
		} else {
			d.say("%s %s", head, d.spell(u))
		}
		return
	default:
		d.say("%s %s", head, d.spell(u))
	}
	byValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		m, receiver := selection.Obj(), name
		if byValue.Lookup(m.Pkg(), m.Name()) == nil {
			receiver = "*" + name
		}
		if m.Exported() {
			d.say("method (%s) %s%s", receiver, m.Name(), d.signature(m.Type().(*types.Signature)))
		}
	}
}

// fields gives each field's name in JSON too, since programs read that form.
func (d *description) fields(head string, s *types.Struct) {
	for i, f := range slices.Collect(s.Fields()) {
		name, tag := f.Name(), ""
		if key, ok := reflect.StructTag(s.Tag(i)).Lookup("json"); ok {
			tag = fmt.Sprintf(" json:%q", key)
		}
		if f.Embedded() {
			name = "embedded"
		}
		inner := f.Type().Underlying()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem().Underlying()
		}
		if f.Exported() {
			d.say("%s struct, %s %s%s", head, name, d.spell(f.Type()), tag)
		} else if promoted, ok := inner.(*types.Struct); ok && f.Embedded() {
			d.fields(head, promoted)
		}
	}
}
