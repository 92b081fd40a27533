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
	if text.setup {
		return
	}
	t.Opaque = t.Opaque || !text.known() && text.hole == nil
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
	source, hole, postponed := t.source, t.hole, len(t.postponed)
	t.source, t.hole = text.text, text.hole
	t.from([]place{t.place}, stmts...)
	t.catchUp(postponed)
	t.source, t.hole = source, hole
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
	t.stdin, t.stdout, t.tested = outer.stdin, outer.stdout, outer.tested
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
		t.simple(n)
	case *syntax.DeclClause:
		t.declare(n)
	case *syntax.BinaryCmd:
		if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
			t.pipe(n.X, n.Y)
		} else {
			t.andOr(n)
		}
	case *syntax.IfClause:
		t.perhaps(func() { t.ifElse(n) })
	case *syntax.CaseClause:
		t.perhaps(func() { t.cases(n) })
	case *syntax.WhileClause:
		t.perhaps(func() { t.loop(func() { t.test(n.Cond...) }, n.Do) })
	case *syntax.ForClause:
		t.perhaps(func() { t.forEach(n) })
	case *syntax.Subshell:
		t.subshell(func() { t.from(t.places(), n.Stmts...) })
	case *syntax.CmdSubst:
		t.substituted(n, n.Stmts, t.stdin)
	case *syntax.ProcSubst:
		if n.Op == syntax.CmdOut {
			t.substituted(n, n.Stmts, piped)
		} else {
			t.substituted(n, n.Stmts, t.stdin)
		}
	case *syntax.FuncDecl:
		t.define(n)
	case *syntax.UnaryArithm, *syntax.BinaryArithm, *syntax.LetClause:
		t.arithmetic(n)
		return true
	default:
		return true
	}
	return false
}

// substituted follows the commands of a substitution, and keeps what they print for when its word is expanded.
func (t *tracer) substituted(node syntax.Node, stmts []*syntax.Stmt, stdin word) {
	if t.outputs == nil {
		t.outputs = map[syntax.Node]word{}
	}
	t.outputs[node] = t.capture(func() {
		t.stdin = stdin
		t.test(stmts...)                            // bash turns set -e off here
		if len(stmts) == 1 && stmts[0].Cmd == nil { // $(<file)
			t.print(piped)
		}
	})
}

func (t *tracer) pipe(from, to *syntax.Stmt) {
	text := t.capture(func() { t.statement(from) })
	if text.text == "" {
		text = piped
	}
	t.subshell(func() {
		t.stdin = text
		t.statement(to)
	})
}

func (t *tracer) redirect(r *syntax.Redirect) {
	syntax.Walk(r, t.visit)
	var input word
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input = t.hereDocument(r)
	case syntax.WordHdoc:
		input = t.expand(r.Word, bare).plus(word{text: "\n"})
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
			if out := t.outputs[r.Word.Parts[0]]; file.pipe && out.text != "" {
				input = out
			}
		}
	default:
		for _, file := range t.fields([]*syntax.Word{r.Word}) {
			if descriptor := r.Op == syntax.DplOut && strings.Trim(file.text, "0123456789-") == ""; !descriptor {
				t.touch(file, write)
			}
		}
		if r.N == nil || r.N.Value == "1" {
			t.stdout = nil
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
