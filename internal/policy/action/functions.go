package action

import "mvdan.cc/sh/v3/syntax"

// function is a shell function, and the text that its positions refer to.
type function struct {
	body   *syntax.Stmt
	source string
	called bool
}

// postponed is text that runs at some later time, such as a trap's.
type postponed struct {
	scope  scope
	follow func()
}

func (t *tracer) postpone(follow func()) {
	t.postponed = append(t.postponed, postponed{t.scope, follow})
}

// catchUp follows what a script postponed, now that its variables are set: with those it had then, and those it ends with.
func (t *tracer) catchUp(from int) {
	if len(t.postponed) == from || !t.within(t.depth, maxDepth) {
		return
	}
	last := append(t.places(), t.place)[0].vars
	for i := from; i < len(t.postponed) && t.spend(repeatCost+len(last.all)*len(last.all)); i++ {
		p := t.postponed[i]
		early, late := p.scope.place, p.scope.place
		for _, v := range last.all {
			if old := early.vars.find(v.name); old == nil || joined(old.values).text == "" {
				early.vars = early.vars.with(v.name, v)
			}
			late.vars = late.vars.with(v.name, v)
		}
		for _, start := range t.union([]place{early}, []place{late}) {
			t.subshell(func() {
				t.scope, t.depth = p.scope, t.depth+1
				t.place, t.after, t.stdout, t.left, t.locals = start, either(start), nil, nil, nil
				t.repeat(p.follow)
				t.depth--
			})
		}
	}
	t.postponed = t.postponed[:from]
}

// define leaves a function's body for its calls, which know its arguments. One that is never called is listed all the same.
func (t *tracer) define(n *syntax.FuncDecl) {
	f := &function{body: n.Body, source: t.source}
	if n.Name != nil {
		if t.functions == nil {
			t.functions = map[string]*function{}
		}
		if old := t.functions[n.Name.Value]; old != nil && old.body == n.Body {
			f = old
		}
		t.functions[n.Name.Value] = f
		t.put(n.Name.Value+"()", t.variable(n.Name.Value+"()", false))
	}
	t.postpone(func() {
		if !f.called {
			t.enter(f, []word{unknown("$@")})
		}
	})
}

// call follows a simple command, and also the function of that name if one may have been defined.
func (t *tracer) call(argv []word) {
	start, printed := t.place, t.stdout.len()
	t.run(argv)
	if len(argv) > 0 && t.within(t.depth, maxDepth) {
		if f, ok := t.functions[argv[0].text]; ok {
			plain := t.after
			if start.vars.find(argv[0].text+"()") != nil { // it is certain to be defined
				if plain = (outcome{}); t.stdout != nil {
					t.stdout.parts = t.stdout.parts[:printed]
				}
			}
			t.place, f.called = start, true
			t.repeat(func() { t.enter(f, argv[1:]) })
			t.after = t.merge(plain, t.after)
		}
	}
	if start.errexit && !t.tested {
		t.after.failed = nil
	}
}

func (t *tracer) enter(f *function, args []word) {
	outer, locals := t.scope, []string{arguments}
	t.depth, t.source, t.locals, t.left = t.depth+1, f.source, &locals, nil
	t.set(arguments, args...)
	t.leavable(func() { t.from([]place{t.place}, f.body) })
	t.restore(outer.vars, locals...)
	t.depth, t.source, t.locals, t.left = t.depth-1, outer.source, outer.locals, outer.left
}

func (t *tracer) trap(args []word) {
	if _, operands := leadingOptions(args, ""); len(operands) > 1 && operands[0].text != "-" {
		t.postpone(func() { t.script(operands[0]) })
	}
}
