package surface

import (
	"fmt"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// spell writes a type without the names of its parameters, on which no program depends, and notes what is hidden in it.
func (d *description) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Named:
		return d.reference(t.Obj(), t.TypeArgs())
	case *types.Alias:
		if t.Obj().Pkg() == nil {
			return t.Obj().Name()
		}
		return d.spell(t.Rhs())
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + d.spell(t.Elem())
	case *types.Slice:
		return "[]" + d.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.spell(t.Elem()))
	case *types.Map:
		return "map[" + d.spell(t.Key()) + "]" + d.spell(t.Elem())
	case *types.Chan:
		keywords := map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return keywords[t.Dir()] + d.spell(t.Elem())
	case *types.Signature:
		return "func" + d.signature(t)
	case *types.Struct:
		return "struct{" + join(t.Fields(), func(f *types.Var) string { return f.Name() + " " + d.spell(f.Type()) }) + "}"
	case *types.Interface:
		if t.IsMethodSet() {
			return "interface{" + join(t.Methods(), func(m *types.Func) string { return m.Name() + d.signature(m.Signature()) }) + "}"
		}
	}
	return t.String()
}

func (d *description) reference(o *types.TypeName, arguments *types.TypeList) string {
	name := o.Name()
	if o.Pkg() != nil && (isInternal(o.Pkg().Path()) || !o.Exported() && !isMarker(o.Type())) {
		d.hidden = append(d.hidden, o.Pkg().Path()+"."+name)
	}
	if o.Pkg() != nil && o.Pkg() != d.pkg {
		name = strings.TrimPrefix(o.Pkg().Path(), module) + "." + name
	}
	if arguments.Len() > 0 {
		name += "[" + join(arguments.Types(), d.spell) + "]"
	}
	return name
}

// isMarker reports whether a type is an interface with nothing to call, as protobuf makes for a oneof.
func isMarker(t types.Type) bool {
	i, ok := t.Underlying().(*types.Interface)
	return ok && !slices.ContainsFunc(slices.Collect(i.Methods()), (*types.Func).Exported)
}

func (d *description) parameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	return "[" + join(list.TypeParams(), func(p *types.TypeParam) string { return d.spell(p) + " " + d.spell(p.Constraint()) }) + "]"
}

func (d *description) signature(s *types.Signature) string {
	typeOf := func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + d.spell(v.Type().(*types.Slice).Elem())
		}
		return d.spell(v.Type())
	}
	in, out := join(s.Params().Variables(), typeOf), join(s.Results().Variables(), typeOf)
	if s.Results().Len() > 1 {
		out = "(" + out + ")"
	}
	return strings.TrimSpace("(" + in + ") " + out)
}

func join[T any](items iter.Seq[T], word func(T) string) string {
	var words []string
	for item := range items {
		words = append(words, word(item))
	}
	return strings.Join(words, ", ")
}
