package action

import (
	"cmp"
	"hash/maphash"
	"os"
	"slices"
	"strconv"
	"strings"
)

// arguments is the name under which $1, $2 and so on are kept.
const arguments = "@"

// variable is one that the text has set. It is never changed in place.
type variable struct {
	name     string
	values   []word // one, unless it is an array
	exported bool
	sum      uint64
}

// variables is a set that is never changed in place, so places can share it. Equal sets have equal sums.
type variables struct {
	all []*variable
	sum uint64
}

var seed = maphash.MakeSeed()

func (vs variables) find(name string) *variable {
	for _, v := range vs.all {
		if v.name == name {
			return v
		}
	}
	return nil
}

// with returns the set with v as the variable of that name, or with none if v is nil.
func (vs variables) with(name string, v *variable) variables {
	next := variables{all: make([]*variable, 0, len(vs.all)+1)}
	for _, old := range vs.all {
		if old.name != name {
			next.add(old)
		}
	}
	if v != nil {
		next.add(v)
	}
	return next
}

func (vs *variables) add(v *variable) { vs.all, vs.sum = append(vs.all, v), vs.sum^v.sum }

func (t *tracer) variable(name string, exported bool, values ...word) *variable {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, [2]any{name, exported})
	for _, value := range values {
		for _, w := range append([]word{value}, value.files...) {
			if !t.spend(len(w.text) + 16) {
				break
			}
			maphash.WriteComparable(&h, w.text)
			maphash.WriteComparable(&h, w.tail)
		}
	}
	return &variable{name, values, exported, h.Sum64()}
}

// put changes a variable for what follows the command in hand.
func (t *tracer) put(name string, v *variable) {
	if t.spend(len(t.vars.all)) && (v == nil || t.vars.find(name) != nil || t.within(len(t.vars.all)+1, maxVariables)) {
		t.vars = t.vars.with(name, v)
		t.after = either(t.place)
	}
}

func (t *tracer) set(name string, values ...word) {
	old := t.vars.find(name)
	t.put(name, t.variable(name, old != nil && old.exported, values...))
}

func (t *tracer) forget(name string) { t.set(name, unknown("$"+name)) }

// forgetAll is for text that we cannot read, which may set any variable.
func (t *tracer) forgetAll() {
	var next variables
	for _, v := range t.vars.all {
		if v.name != arguments && !strings.HasSuffix(v.name, "()") {
			v = t.variable(v.name, v.exported, unknown("$"+v.name))
		}
		next.add(v)
	}
	t.vars, t.after = next, either(place{t.dir, t.oldDir, t.pushed, t.errexit, next})
}

// restore gives some variables the values that they had before, wherever the shell may be now.
func (t *tracer) restore(before variables, names ...string) {
	undo := func(places []place) (undone []place) {
		for _, p := range places {
			for _, name := range names {
				if t.spend(len(p.vars.all)) {
					p.vars = p.vars.with(name, before.find(name))
				}
			}
			undone = t.union(undone, []place{p})
		}
		return undone
	}
	if len(names) > 0 {
		t.after = outcome{undo(t.after.ok), undo(t.after.failed)}
	}
}

// blur makes one set of two. Where they differ a variable is unknown, but still names the files that it may.
func (t *tracer) blur(a, b variables) (both variables) {
	if !t.spend(len(a.all) * len(b.all) / 8) {
		return a
	}
	for _, v := range slices.Concat(a.all, b.all) {
		x, y := a.find(v.name), b.find(v.name)
		switch {
		case both.find(v.name) != nil:
		case x != nil && y != nil && x.sum == y.sum:
			both.add(v)
		default:
			value := unknown("$" + v.name)
			for _, file := range slices.Concat(x.files(value), y.files(value)) {
				if len(value.files) < maxPlaces && !slices.ContainsFunc(value.files, func(w word) bool { return w.text == file.text }) {
					value.files = append(value.files, file)
				}
			}
			both.add(t.variable(v.name, v.exported, value))
		}
	}
	return both
}

func (v *variable) files(unset word) []word {
	switch {
	case v == nil || len(v.values) != 1:
		return []word{unset}
	case v.values[0].files != nil:
		return v.values[0].files
	}
	return v.values
}

// inherit leaves the variables that a new shell starts with.
func (t *tracer) inherit() {
	var exported variables
	for _, v := range t.vars.all {
		if v.exported {
			exported.add(v)
		}
	}
	t.vars = exported
}

// lookup returns a variable's values, and whether the text set it or it is one of the few that say where a path starts.
func (t *tracer) lookup(name string) ([]word, bool) {
	if name == "*" {
		name = arguments
	}
	if v := t.vars.find(name); v != nil {
		return v.values, true
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		args, set := t.lookup(arguments)
		unsure := args[:min(n, len(args))]
		if n <= len(args) && args[n-1].unquoted { // it still says how the argument starts, and what a find gave it
			unsure = args[:n-1]
		}
		if !set || !t.spend(len(args)) || slices.ContainsFunc(unsure, word.isList) {
			return []word{unknown("$" + name)}, set
		}
		return args[min(n-1, len(args)):min(n, len(args))], true
	}
	var value word
	switch {
	case t.remote:
	case name == "HOME":
		value.text = os.Getenv("HOME")
	case name == "PWD":
		value = t.dir
	case name == "OLDPWD":
		value = t.oldDir
	case name == "CLAUDE_PROJECT_DIR":
		value.text = t.workspace
	case name == "TMPDIR" && t.private:
		value.text = "/tmp"
	case name == "TMPDIR":
		value.text = cmp.Or(os.Getenv("TMPDIR"), "/tmp")
	}
	if value.text == "" {
		return []word{unknown("$" + name)}, false
	}
	return []word{value}, true
}

// value returns what $name stands for.
func (t *tracer) value(name string) word {
	if values, _ := t.lookup(name); len(values) > 0 {
		return values[0]
	}
	return word{}
}
