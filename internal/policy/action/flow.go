package action

import "mvdan.cc/sh/v3/syntax"

// repeatCost is charged for going over a statement again, so that repeats inside repeats come to an end.
const repeatCost = 256

// from follows statements, each from every place where the shell may be by then.
func (t *tracer) from(places []place, stmts ...*syntax.Stmt) outcome {
	t.after = outcome{ok: places}
	for _, stmt := range stmts {
		t.statement(stmt)
	}
	return t.after
}

func (t *tracer) statement(stmt *syntax.Stmt) {
	if t.bytes > maxBytes {
		return
	}
	places := t.places()
	if len(places) == 0 { // it seems out of reach, and is listed all the same
		t.subshell(func() { t.step(stmt, t.place) })
		return
	}
	t.step(stmt, places[0])
	all := t.after
	for _, p := range places[1:] {
		t.perhaps(func() { t.repeat(func() { t.step(stmt, p) }) })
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
	stdout, printed := t.stdout, t.stdout.len()
	first := t.test(n.X)
	if n.Op == syntax.AndStmt {
		second := func() { t.after = t.merge(t.from(first.ok, n.Y), outcome{failed: first.failed}) }
		if len(first.failed) == 0 { // as for a cd to a folder that is there
			second()
		} else {
			t.perhaps(second)
		}
	} else {
		if stdout.len() > printed { // the first is taken to have worked, as in $(git rev-parse --show-toplevel || pwd)
			t.stdout = nil
		}
		t.perhaps(func() { t.after = t.merge(outcome{ok: first.ok}, t.from(first.failed, n.Y)) })
		t.stdout = stdout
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

// leavable follows a body that break, continue or return may cut short, and returns where that may happen.
func (t *tracer) leavable(body func()) (left []place) {
	outer := t.left
	t.left = new([]place)
	body()
	t.after = t.merge(t.after, either(*t.left...))
	if outer != nil { // the jump may have been out of that one too
		*outer = t.union(*outer, *t.left)
	}
	left, t.left = *t.left, outer
	return left
}

func (t *tracer) leave() {
	if t.left != nil {
		*t.left = t.union(*t.left, t.places())
		t.after = outcome{}
	}
}
