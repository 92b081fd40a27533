package action

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// simple follows a simple command with the assignments before it, which last only if there is no command.
func (t *tracer) simple(n *syntax.CallExpr) {
	for _, assign := range n.Assigns {
		if len(n.Args) > 0 {
			syntax.Walk(assign, t.visit)
		}
	}
	for _, arg := range n.Args {
		syntax.Walk(arg, t.visit)
	}
	argv, before := t.fields(n.Args), t.vars
	var temporary []string
	for _, assign := range n.Assigns {
		if len(n.Args) == 0 {
			syntax.Walk(assign, t.visit)
		}
		if t.assign(assign); len(argv) > 0 && assign.Name != nil {
			t.export(assign.Name.Value)
			temporary = append(temporary, assign.Name.Value)
		}
	}
	t.call(argv)
	t.restore(before, temporary...)
}

// assign follows NAME=value and its like, and returns it as an argument of export would show it.
func (t *tracer) assign(n *syntax.Assign) string {
	if n.Name == nil {
		return ""
	}
	name := n.Name.Value
	var value word
	switch {
	case n.Index != nil:
		t.set(name, unknown("${"+name+"[@]}"))
	case n.Array != nil:
		var values []word
		if n.Append {
			values, _ = t.lookup(name)
		}
		values = slices.Clip(values)
		for _, element := range n.Array.Elems {
			if element.Index != nil || element.Value == nil {
				values = append(values, unknown("${"+name+"[@]}"))
			} else {
				values = append(values, t.fields([]*syntax.Word{element.Value})...)
			}
		}
		t.set(name, values...)
	default:
		if n.Value != nil {
			value = t.expand(n.Value, bare)
		}
		if n.Append {
			value = t.value(name).plus(value)
		}
		t.setText(name, value)
	}
	return name + "=" + value.text
}

// setText sets a variable that is no array, and lists it.
func (t *tracer) setText(name string, value word) {
	value.pattern = ""
	t.set(name, value)
	t.listEnv(name + "=" + value.text)
}

func (t *tracer) listEnv(setting string) {
	if key := "\x00=" + setting; !t.seen[key] && t.spend(len(setting)) {
		t.Env, t.seen[key] = append(t.Env, setting), true
	}
}

func (t *tracer) export(name string) {
	if v := t.vars.find(name); v != nil {
		t.put(name, t.variable(name, true, v.values...))
	}
}

// setenv follows an argument NAME=value of env and its like.
func (t *tracer) setenv(arg word) {
	if name, _, ok := strings.Cut(arg.text, "="); ok && syntax.ValidName(name) {
		t.setText(name, arg.from(len(name)+1))
		t.export(name)
	}
}

// declare follows export and its like, which the parser does not count as calls.
func (t *tracer) declare(n *syntax.DeclClause) {
	variant, flags := n.Variant.Value, ""
	argv := []word{{text: variant}}
	for _, assign := range n.Args {
		syntax.Walk(assign, t.visit)
		var arg word
		switch {
		case assign.Name == nil && assign.Value != nil:
			arg = t.expand(assign.Value, bare)
		case assign.Name != nil && assign.Naked:
			arg.text = assign.Name.Value
		default:
			arg.text = t.assign(assign)
		}
		argv = append(argv, arg)
		name, value, valued := strings.Cut(arg.text, "=")
		if isOption(arg) && len(flags) < 64 {
			flags += arg.text
		}
		if !syntax.ValidName(name) {
			continue
		}
		local := t.locals != nil && names("local declare typeset").has(variant) && !strings.Contains(flags, "g")
		if local {
			*t.locals = append(*t.locals, name)
		}
		switch {
		case strings.ContainsAny(flags, "inluA") && variant != "export", local && !valued: // the value is not the text given
			if t.forget(name); strings.Contains(flags, "n") && syntax.ValidName(value) { // it is another name for that variable
				t.forget(value)
			}
		case assign.Name == nil && valued:
			t.setText(name, arg.from(len(name)+1))
		}
		if variant == "export" || strings.Contains(flags, "x") {
			t.export(name)
		}
	}
	t.run(argv)
}

// arithmetic forgets the variable that an expression changes.
func (t *tracer) arithmetic(node syntax.Node) {
	var target syntax.ArithmExpr
	switch n := node.(type) {
	case *syntax.UnaryArithm:
		if n.Op == syntax.Inc || n.Op == syntax.Dec {
			target = n.X
		}
	case *syntax.BinaryArithm:
		if op := n.Op.String(); strings.HasSuffix(op, "=") && !names("== != <= >=").has(op) {
			target = n.X
		}
	case *syntax.LetClause: // whose expressions may be in quotes
		for _, expr := range n.Exprs {
			text := strings.TrimLeft(t.written(expr), `"' +-`)
			if end := strings.IndexAny(text, " =+-*/%"); end > 0 {
				t.forget(text[:end])
			}
		}
	}
	if w, ok := target.(*syntax.Word); ok && w.Lit() != "" {
		t.forget(w.Lit())
	}
}

// input follows read and its like. A line from a find still names what that finds.
func (t *tracer) input(name string, args []word) {
	valued := names("-d -i -n -N -p -t -u")
	if name != "read" {
		valued = "-d -n -O -s -u -C -c"
	}
	_, targets := leadingOptions(args, valued)
	if name == "read" && len(targets) == 0 {
		targets = []word{{text: "REPLY"}}
	} else if name == "getopts" && len(targets) > 1 {
		targets = []word{targets[1], {text: "OPTARG"}, {text: "OPTIND"}}
	}
	for _, target := range targets {
		value := unknown("$" + target.text)
		if name != "read" {
			value = unknown("${" + target.text + "[@]}")
		}
		if len(targets) == 1 && name != "unset" {
			value.files = t.stdin.names()
		}
		t.overwrite(target, value)
	}
}

// setArguments follows the operands of set.
func (t *tracer) setArguments(args []word) {
	_, operands := leadingOptions(plusAsMinus(args), "-o")
	if len(operands) > 0 || len(args) > 0 && args[len(args)-1].text == "--" {
		t.set(arguments, args[len(args)-len(operands):]...)
	}
}

func (t *tracer) shift(args []word) {
	n, err := 1, error(nil)
	if len(args) > 0 {
		n, err = strconv.Atoi(args[0].text)
	}
	switch values, set := t.lookup(arguments); {
	case !set || !t.spend(len(values)) || n > len(values) && !slices.ContainsFunc(values, word.isList):
	case err != nil || n < 0 || n > len(values) || slices.ContainsFunc(values[:n], word.isList):
		t.forget(arguments)
	default:
		t.set(arguments, values[n:]...)
	}
}

func (t *tracer) setBuiltin(args []word) {
	t.setOptions(args)
	t.setArguments(args)
	t.after = either(t.place)
}

func (t *tracer) printfInto(args []word) {
	opts, _ := leadingOptions(args, "-v")
	for _, target := range opts.values("-v") {
		t.overwrite(target, unknown("$"+target.text))
	}
}

// overwrite sets the variable that an argument names. If the argument is unknown, that may be any of them.
func (t *tracer) overwrite(target, value word) {
	if name, _, _ := strings.Cut(target.text, "["); !target.known() {
		t.forgetAll()
	} else if syntax.ValidName(name) {
		t.set(name, value)
	}
}
