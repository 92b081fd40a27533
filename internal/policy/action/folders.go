package action

import (
	"path"
	"slices"
	"strings"
)

// place is one state that the shell may be in.
type place struct {
	dir     word
	oldDir  word    // for cd -
	pushed  *folder // for popd
	errexit bool    // set -e
	vars    variables
}

func (p place) equal(q place) bool { return p.vars.sum == q.vars.sum && p.sameFolder(q) }

func (p place) sameFolder(q place) bool {
	return p.dir.text == q.dir.text && p.dir.tail == q.dir.tail &&
		p.oldDir.text == q.oldDir.text && p.pushed == q.pushed && p.errexit == q.errexit
}

// folder is a stack that is never changed in place, so places can share it.
type folder struct {
	dir   word
	below *folder
}

// outcome is where the shell may be after a command, by how that ended. After an exit it is nowhere.
type outcome struct{ ok, failed []place }

func either(places ...place) outcome { return outcome{places, places} }

// maxApart is how many places are kept apart for their variables alone, since each branch may double them.
const maxApart = 12

func (t *tracer) union(a, b []place) []place { return t.gather(a, b, maxApart) }

// gather adds places to a. Past the number apart, one that differs only in its variables is blurred into another.
func (t *tracer) gather(a, b []place, apart int) []place {
	for _, p := range b {
		if slices.ContainsFunc(a, p.equal) {
			continue
		}
		if at := slices.IndexFunc(a, p.sameFolder); at >= 0 && len(a) >= apart {
			a = slices.Clone(a)
			a[at].vars = t.blur(a[at].vars, p.vars)
		} else if t.within(len(a)+1, maxPlaces) {
			a = append(slices.Clip(a), p)
		}
	}
	return a
}

func (t *tracer) merge(a, b outcome) outcome {
	return outcome{t.union(a.ok, b.ok), t.union(a.failed, b.failed)}
}

// places returns where the next command may start.
func (t *tracer) places() []place { return t.union(t.after.ok, t.after.failed) }

func (t *tracer) navigate(name string, args []word) {
	_, operands := leadingOptions(args, "")
	start, to := t.place, unknown("$OLDPWD")
	switch {
	case name == "popd":
		if t.pushed != nil {
			to, t.pushed = t.pushed.dir, t.pushed.below
		}
	case len(operands) > 0 && operands[0].text != "-":
		to = operands[0]
	case len(operands) == 0 && name == "cd":
		to = t.value("HOME")
	case t.oldDir.text != "":
		to = t.oldDir
	}
	if name == "pushd" {
		t.pushed = &folder{t.dir, t.pushed}
	}
	t.chdir(to)
	t.after = outcome{ok: []place{t.place}}
	if len(operands) > 1 || len(t.matches(to)) > 1 || !t.stillThere(t.dir) {
		t.after.failed = []place{start}
	}
}

// stillThere reports whether dir is a folder now, and no earlier command has moved or deleted it.
func (t *tracer) stillThere(dir word) bool {
	if dir.known() && t.made != nil && t.made[t.locate(dir, read)] {
		return true
	}
	if !dir.known() || !t.isFolder(dir) {
		return false
	}
	for name := t.locate(dir, read); len(name) > 0 && name != "."; name = strings.TrimSuffix(path.Dir(name), "/") {
		if t.listed[listing{name, write}] {
			return false
		}
	}
	return true
}

func (t *tracer) mkdir(args []word) {
	_, dirs := allOptions(args, "-m --mode")
	for _, dir := range dirs {
		t.makeFolder(dir)
	}
}

// makeFolder notes a folder that a later cd will find.
func (t *tracer) makeFolder(dir word) {
	if dir = dir.under(t.dir); dir.known() && !t.remote && t.spend(len(dir.text)) {
		if t.made == nil {
			t.made = map[string]bool{}
		}
		t.made[t.locate(dir, read)] = true
	}
}

// chdir cleans the path as a shell does, before links are resolved.
func (t *tracer) chdir(to word) {
	dir := t.matches(to)[0].under(t.dir)
	if dir.known() {
		dir = word{text: path.Clean(dir.text)}
	}
	if t.within(len(dir.text), maxPath) && t.spend(len(dir.text)) {
		t.dir, t.oldDir = dir, t.dir
		for _, name := range []string{"PWD", "OLDPWD"} { // the shell replaces what the text gave them
			if t.vars.find(name) != nil {
				t.vars = t.vars.with(name, nil)
			}
		}
	}
}

// setOptions looks for -e among the options of set or of a shell.
func (t *tracer) setOptions(args []word) {
	for i, arg := range args {
		flags := strings.TrimLeft(arg.text, "-+")
		switch signs := len(arg.text) - len(flags); {
		case signs == 1 && strings.Contains(flags, "e"):
			t.errexit = arg.text[0] == '-'
		case signs == 0 && i > 0 && strings.HasSuffix(args[i-1].text, "o"):
			if flags == "errexit" {
				t.errexit = args[i-1].text[0] == '-'
			}
		case signs == 0 || flags == "":
			return
		}
	}
}
