package action

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A for loop is followed once for each value, up to these. The values that are left share one unknown.
const (
	maxRounds    = 64  // of one loop
	maxAllRounds = 256 // of all loops
)

// maxCarried is how many places one round hands to the next, the likeliest first. Each cd that may fail would double them.
const maxCarried = 4

// loop follows up to two rounds. What the second still changes may end up as anything.
func (t *tracer) loop(enter func(), body []*syntax.Stmt) {
	places := t.places()
	round := func() (added []place) {
		before := len(places)
		t.after = either(places...)
		t.leavable(func() {
			enter()
			places = t.union(places, t.places())
			t.from(t.places(), body...)
		})
		places = t.union(places, t.places())
		return places[before:]
	}
	if len(round()) > 0 {
		t.repeat(func() {
			earlier := places
			for _, p := range round() {
				if at := slices.IndexFunc(earlier, p.sameFolder); at >= 0 {
					p.vars = t.blur(earlier[at].vars, p.vars)
				} else {
					p = place{dir: unknown("$PWD"), vars: p.vars}
				}
				places = t.union(places, []place{p})
			}
		})
	}
	t.after = either(places...)
}

func (t *tracer) forEach(n *syntax.ForClause) {
	syntax.Walk(n.Loop, t.visit)
	iter, ok := n.Loop.(*syntax.WordIter)
	if !ok {
		t.loop(func() {}, n.Do)
		return
	}
	name, values := iter.Name.Value, t.loopValues(iter)
	var left []place
	for i := 0; i < len(values); i++ {
		value := values[i]
		if t.rounds++; i == maxRounds || t.rounds > maxAllRounds {
			value = unknown("$" + name)
			for _, each := range values[i:] {
				value.files = append(value.files, t.matches(each)...)
			}
			i = len(values)
		}
		round := func() {
			if value.known() {
				t.setEverywhere(name, value)
				left = t.gather(left, t.leavable(func() { t.from(t.places(), n.Do...) }), maxCarried)
			} else { // it may stand for any number of values
				t.loop(func() { t.setEverywhere(name, value) }, n.Do)
			}
		}
		if i == 0 {
			round()
		} else {
			t.repeat(round)
		}
		if i+1 < len(values) {
			next := t.gather(nil, t.places(), maxCarried)
			t.after = either(next[:min(len(next), maxCarried)]...)
		}
	}
	if len(values) == 0 { // the body is listed all the same
		t.subshell(func() {
			t.forget(name)
			t.from(t.places(), n.Do...)
		})
	}
	t.after = t.merge(t.after, either(left...))
}

func (t *tracer) loopValues(iter *syntax.WordIter) (values []word) {
	items, _ := t.lookup(arguments)
	if iter.InPos.IsValid() {
		items = t.fields(iter.Items)
	}
	for _, item := range items {
		if item.pattern == "" {
			values = append(values, item)
			continue
		}
		for _, file := range t.matches(item) {
			file.origin = item.text
			values = append(values, file)
		}
	}
	return values
}

// setEverywhere sets a variable in every place where the shell may be.
func (t *tracer) setEverywhere(name string, value word) {
	var places []place
	for _, t.place = range t.places() {
		t.set(name, value)
		places = t.union(places, []place{t.place})
	}
	t.after = either(places...)
}
