package action

import "mvdan.cc/sh/v3/syntax"

// repeatCost is charged for going over a statement again, so that repeats inside repeats come to an end.
const repeatCost = 256

// function is a shell function, and the text that its positions refer to.
type function struct {
	body   *syntax.Stmt
	source string
}

// from follows statements, each from every place where the shell may be by then.
func (t *tracer) from(places []place, stmts ...*syntax.Stmt) outcome {
	t.after = outcome{ok: places}
	for _, stmt := range stmts {
		t.statement(stmt)
	}
	return t.after
}

func (t *tracer) statement(stmt *syntax.Stmt) {
	places := t.places()
	if len(places) == 0 { // it seems out of reach, and is listed all the same
		t.subshell(func() { t.step(stmt, t.place) })
		return
	}
	t.step(stmt, places[0])
	all := t.after
	for _, p := range places[1:] {
		t.repeat(func() { t.step(stmt, p) })
		all = t.merge(all, t.after)
	}
	t.after = all
}

// repeat has fn go over text whose commands are already listed.
func (t *tracer) repeat(fn func()) {
	t.repeats++
	fn()
	t.repeats--
}

// test follows statements whose failure does not end the shell, even after set -e.
func (t *tracer) test(stmts ...*syntax.Stmt) outcome {
	start, tested := t.place, t.tested
	t.tested = true
	result := t.from(t.places(), stmts...)
	t.place, t.tested = start, tested
	return result
}

func (t *tracer) andOr(n *syntax.BinaryCmd) {
	first := t.test(n.X)
	if n.Op == syntax.AndStmt {
		t.after = t.merge(t.from(first.ok, n.Y), outcome{failed: first.failed})
	} else {
		t.after = t.merge(outcome{ok: first.ok}, t.from(first.failed, n.Y))
	}
}

func (t *tracer) ifElse(n *syntax.IfClause) {
	cond, start := t.test(n.Cond...), t.place
	then := t.from(cond.ok, n.Then...)
	t.place, t.after = start, outcome{ok: cond.failed}
	if n.Else != nil {
		t.ifElse(n.Else)
	}
	t.after = t.merge(then, t.after)
}

func (t *tracer) cases(n *syntax.CaseClause) {
	syntax.Walk(n.Word, t.visit)
	starts, all := t.places(), t.after
	for _, item := range n.Items {
		for _, pattern := range item.Patterns {
			syntax.Walk(pattern, t.visit)
		}
		all = t.merge(all, t.from(starts, item.Stmts...))
		if item.Op != syntax.Break { // it falls through
			starts = t.union(starts, t.places())
		}
	}
	t.after = all
}

// loop follows up to two rounds. If the second still reaches a new folder, the shell may end up anywhere.
func (t *tracer) loop(cond, body []*syntax.Stmt) {
	places := t.places()
	round := func() (moved bool) {
		before := len(places)
		t.after = either(places...)
		t.leavable(func() {
			t.test(cond...)
			places = t.union(places, t.places())
			t.from(t.places(), body...)
		})
		places = t.union(places, t.places())
		return len(places) > before
	}
	if round() {
		t.repeat(func() {
			if round() {
				places = t.union(places, []place{{dir: unknown("$PWD")}})
			}
		})
	}
	t.after = either(places...)
}

// leavable follows a body that break, continue or return may cut short.
func (t *tracer) leavable(body func()) {
	outer := t.left
	t.left = new([]place)
	body()
	t.after = t.merge(t.after, either(*t.left...))
	if outer != nil { // the jump may have been out of that one too
		*outer = t.union(*outer, *t.left)
	}
	t.left = outer
}

func (t *tracer) leave() {
	if t.left != nil {
		*t.left = t.union(*t.left, t.places())
		t.after = outcome{}
	}
}

// call follows a simple command, and also the function of that name if one may have been defined.
func (t *tracer) call(argv []word) {
	start, source := t.place, t.source
	t.run(argv)
	if len(argv) > 0 && t.within(t.depth, maxDepth) {
		if f, ok := t.functions[argv[0].text]; ok {
			plain := t.after
			t.depth, t.source = t.depth+1, f.source
			t.repeat(func() { t.leavable(func() { t.from([]place{start}, f.body) }) })
			t.depth, t.source = t.depth-1, source
			t.after = t.merge(plain, t.after)
		}
	}
	if start.errexit && !t.tested {
		t.after.failed = nil
	}
}
