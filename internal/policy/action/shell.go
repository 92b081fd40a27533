package action

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// piped is input that another program makes.
var piped = unknown("$input")

// script follows shell text. Text that is partly unknown, or that breaks off, is opaque, and
// what can be read of it is still listed, so that a rule that would deny it does.
func (t *tracer) script(text word) {
	t.Opaque = t.Opaque || !text.known()
	if !t.within(len(text.text), maxScript) || !t.spend(len(text.text)) {
		return
	}
	// A here-document's body is read after its statement, so none is followed until all are parsed.
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text.text)) {
		if err != nil {
			t.Opaque = true
			break
		}
		stmts = append(stmts, stmt)
	}
	outer := t.source
	t.source = text.text
	t.from([]place{t.place}, stmts...)
	t.source = outer
}

// step follows a statement from one place.
func (t *tracer) step(stmt *syntax.Stmt, start place) {
	t.place, t.after = start, either(start)
	if t.repeats > 0 && !t.spend(repeatCost+int(stmt.End().Offset()-stmt.Pos().Offset())) {
		return
	}
	outer := t.scope
	t.tested = t.tested || stmt.Negated
	for _, r := range stmt.Redirs {
		t.redirect(r)
	}
	if stmt.Cmd != nil {
		syntax.Walk(stmt.Cmd, t.visit)
	}
	t.stdin, t.tested = outer.stdin, outer.tested
	if stmt.Negated {
		t.after = outcome{ok: t.after.failed, failed: t.after.ok}
	}
	if stmt.Background {
		t.scope = outer
	}
}

// visit handles the nodes that run something or open a scope, and has Walk look inside all others.
func (t *tracer) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		t.statement(n)
	case *syntax.CallExpr:
		for _, assign := range n.Assigns {
			syntax.Walk(assign, t.visit)
		}
		for _, arg := range n.Args {
			syntax.Walk(arg, t.visit)
		}
		t.call(t.fields(n.Args))
	case *syntax.DeclClause:
		t.declare(n)
	case *syntax.BinaryCmd:
		if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
			t.pipe(n.X, n.Y)
		} else {
			t.andOr(n)
		}
	case *syntax.IfClause:
		t.ifElse(n)
	case *syntax.CaseClause:
		t.cases(n)
	case *syntax.WhileClause:
		t.loop(n.Cond, n.Do)
	case *syntax.ForClause:
		syntax.Walk(n.Loop, t.visit)
		t.loop(nil, n.Do)
	case *syntax.Subshell:
		t.subshell(func() { t.from(t.places(), n.Stmts...) })
	case *syntax.CmdSubst:
		t.subshell(func() { t.test(n.Stmts...) }) // bash turns set -e off here
	case *syntax.ProcSubst:
		t.subshell(func() {
			if n.Op == syntax.CmdOut {
				t.stdin = piped
			}
			t.test(n.Stmts...)
		})
	case *syntax.FuncDecl:
		t.subshell(func() { t.leavable(func() { t.statement(n.Body) }) })
		if n.Name != nil {
			t.functions[n.Name.Value] = function{n.Body, t.source}
		}
	default:
		return true
	}
	return false
}

func (t *tracer) pipe(from, to *syntax.Stmt) {
	t.subshell(func() { t.statement(from) })
	t.subshell(func() {
		t.stdin = piped
		if _, simple := from.Cmd.(*syntax.CallExpr); simple {
			t.stdin.files = t.found
		}
		t.statement(to)
	})
}

// declare lists export and its like, which the parser does not count as calls.
func (t *tracer) declare(n *syntax.DeclClause) {
	argv := []word{{text: n.Variant.Value}}
	for _, assign := range n.Args {
		syntax.Walk(assign, t.visit)
		var text string
		if assign.Name != nil {
			text = assign.Name.Value
		}
		if !assign.Naked {
			text += "="
		}
		if assign.Value != nil {
			text += t.expand(assign.Value, bare).text
		}
		argv = append(argv, word{text: text})
	}
	t.run(argv)
}

func (t *tracer) redirect(r *syntax.Redirect) {
	syntax.Walk(r, t.visit)
	var input word
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input = t.hereDocument(r)
	case syntax.WordHdoc:
		input = t.expand(r.Word, bare)
	case syntax.DplIn:
		input = piped
	case syntax.RdrIn, syntax.RdrInOut:
		for _, file := range t.fields([]*syntax.Word{r.Word}) {
			t.touch(file, read)
			if r.Op == syntax.RdrInOut {
				t.touch(file, write)
			}
			if isStream(file) {
				input = piped
			}
		}
	default:
		for _, file := range t.fields([]*syntax.Word{r.Word}) {
			if descriptor := r.Op == syntax.DplOut && strings.Trim(file.text, "0123456789-") == ""; !descriptor {
				t.touch(file, write)
			}
		}
		return
	}
	if r.N == nil || r.N.Value == "0" {
		t.stdin = input
	}
}

func (t *tracer) hereDocument(r *syntax.Redirect) word {
	if r.Hdoc == nil {
		return word{}
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) { // quoted
		return word{text: r.Hdoc.Lit()}
	}
	body := t.expand(r.Hdoc, document)
	end := min(r.Hdoc.End().Offset(), uint(len(t.source)))
	body.document = t.source[min(r.Hdoc.Pos().Offset(), end):end]
	return body
}
