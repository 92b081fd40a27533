package action

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxEdited is the longest value that ${x%…} and its like are worked out for.
const maxEdited = 1024

// parameter returns what $x or ${x…} stands for: one word, or any number for "$@" and "${x[@]}".
func (t *tracer) parameter(p *syntax.ParamExp) []word {
	asWritten := []word{unknown(t.written(p))}
	if p.Param == nil || p.Excl || p.Length || p.Width || p.Names != 0 {
		return asWritten
	}
	name := p.Param.Value
	values, set := t.lookup(name)
	if !t.spend(len(values)) {
		return asWritten
	}
	if !isList(p) {
		n, err := 0, error(nil)
		if p.Index != nil {
			n, err = strconv.Atoi(t.subscript(p.Index))
		}
		if err != nil || n < 0 || n > 0 && slices.ContainsFunc(values[:min(n, len(values))], word.isList) {
			return asWritten
		}
		values = values[min(n, len(values)):min(n+1, len(values))]
	}
	switch {
	case p.Exp != nil && isFallback(p.Exp.Op):
		values = t.fallback(p, values, set)
	case p.Slice != nil && isList(p):
		values = t.slice(p, values)
	case p.Exp != nil || p.Slice != nil || p.Repl != nil:
		values = slices.Clone(values)
		for i, value := range values {
			values[i] = t.edit(p, value)
		}
	}
	if len(values) == 1 && values[0].adrift && values[0].tail == len(values[0].text) { // nothing is known of it
		asWritten[0].files, asWritten[0].setup, asWritten[0].pipe = values[0].files, values[0].setup, values[0].pipe
		return asWritten
	}
	return values
}

func isList(p *syntax.ParamExp) bool {
	if index, ok := p.Index.(*syntax.Word); ok {
		return index.Lit() == "@" || index.Lit() == "*"
	}
	return p.Param != nil && (p.Param.Value == "@" || p.Param.Value == "*")
}

func (t *tracer) subscript(expr syntax.ArithmExpr) string {
	if w, ok := expr.(*syntax.Word); ok {
		return t.expand(w, doubleQuotes).text
	}
	return ""
}

func isFallback(op syntax.ParExpOperator) bool { return names("- :- = := + :+ ? :?").has(op.String()) }

// fallback follows ${x:-default} and its like. A variable that the text does not set is taken to have its default.
func (t *tracer) fallback(p *syntax.ParamExp, values []word, set bool) []word {
	op := p.Exp.Op.String()
	missing := !set || len(values) == 0 || op[0] == ':' && len(values) == 1 && values[0].text == ""
	switch op = op[len(op)-1:]; {
	case op == "+" && (!set || len(values) > 0 && !values[0].known()):
		return []word{unknown("$?")}
	case op == "?" && missing: // the shell stops here
		return []word{unknown("$?")}
	case op == "?", missing == (op == "+"):
		return values
	}
	var other word
	if p.Exp.Word != nil {
		other = t.expand(p.Exp.Word, bare)
	}
	if op == "=" {
		t.setText(p.Param.Value, other)
	}
	return []word{other}
}

// slice follows "${@:2}".
func (t *tracer) slice(p *syntax.ParamExp, values []word) []word {
	from, err := strconv.Atoi(t.subscript(p.Slice.Offset))
	if p.Index == nil {
		from-- // $0 comes first
	}
	if err != nil || from < 0 || p.Slice.Length != nil || slices.ContainsFunc(values[:min(from, len(values))], word.isList) {
		return []word{unknown("$@")}
	}
	return values[min(from, len(values)):]
}

// edit follows ${x%.ext}, ${x/a/b}, ${x:1:2} and their like, where the value and all that is in the braces are known.
func (t *tracer) edit(p *syntax.ParamExp, value word) word {
	known, size := value.known() && (p.Exp == nil || p.Exp.Op != syntax.OtherParamOps), len(value.text)+len(t.written(p))
	if size > maxEdited {
		return unknown("$?")
	}
	pairs := []string{"_=" + value.text}
	syntax.Walk(p, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.ParamExp:
			if n != p && known {
				known = n.Param != nil && (t.written(n) == "$"+n.Param.Value || t.written(n) == "${"+n.Param.Value+"}")
				if known {
					inner := t.value(n.Param.Value)
					known, size = inner.known() && syntax.ValidName(n.Param.Value), size+len(inner.text)
					if size <= maxEdited {
						pairs = append(pairs, n.Param.Value+"="+inner.text)
					}
				}
			}
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob, *syntax.BinaryArithm:
			known = false
		}
		return known && size <= maxEdited
	})
	if p.Slice != nil {
		for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if bound != nil {
				_, err := strconv.Atoi(t.written(bound))
				known = known && err == nil
			}
		}
	}
	if !known || size > maxEdited || !t.spend(repeatCost+size) {
		return unknown("$?")
	}
	plain := *p
	plain.Param, plain.Index = &syntax.Lit{Value: "_"}, nil
	text, err := expand.Literal(&expand.Config{Env: expand.ListEnviron(pairs...)}, &syntax.Word{Parts: []syntax.WordPart{&plain}})
	if err != nil {
		return unknown("$?")
	}
	return word{text: text}
}
