// Package action works out what a call does, in the same terms whichever tool
// or agent makes it. It looks at the disk, and runs and changes nothing.
package action

import (
	"path"

	"mvdan.cc/sh/v3/syntax"

	"github.com/basisd/basisd/tool"
)

// Action is what a call does. Package hooks documents the fields.
type Action struct {
	Kind     string     `json:"kind"`
	Commands [][]string `json:"commands"`
	Reads    []string   `json:"reads"`
	Writes   []string   `json:"writes"`
	Removes  []string   `json:"removes"`
	Opaque   bool       `json:"opaque"`
	Hosts    []string   `json:"hosts"`
	Env      []string   `json:"env"`

	// Stdin is the text that a command is given, by its index in Commands. Unknown parts are as written.
	Stdin map[int]string `json:"-"`
}

// Past any of these limits an action is opaque. They keep the work linear in the size of the call.
const (
	maxScript    = 1 << 20 // bytes of shell text
	maxBytes     = 8 << 20 // of all the text that is read or made on the way
	maxDepth     = 16      // shells and wrappers inside one another
	maxBraces    = 1024    // words from one word's braces
	maxPlaces    = 32      // folders that the shell may be in at one point
	maxVariables = 256     // that the text sets
	maxHosts     = 1024
	maxLooks     = 20_000  // files and folder entries looked at
	maxWalked    = 500_000 // folder entries that a file tool's patterns are tried on
)

// Of returns the action of a plan, in the workspace whose canonical path is root. No list in it is nil.
func Of(plan tool.Plan, root string) Action { return of(plan, root, root, false) }

// Around is Of for a plan made in the workspace at inner, with its paths as the workspace at outer has them.
func Around(plan tool.Plan, inner, outer string) Action { return of(plan, inner, outer, false) }

// InCopy is Of for a private copy: it looks at nothing outside root, and takes a path there as it is written.
func InCopy(plan tool.Plan, root string) Action { return of(plan, root, root, true) }

func of(plan tool.Plan, dir, root string, private bool) Action {
	if kind(plan) == "other" {
		return untraced(plan)
	}
	return trace(plan, dir, root, private).Action
}

// untraced is as much of an action as the plan says outright.
func untraced(plan tool.Plan) Action {
	a := Action{
		Kind: kind(plan), Commands: [][]string{}, Reads: []string{}, Writes: []string{}, Removes: []string{}, Opaque: plan.Opaque,
		Hosts: []string{}, Env: append([]string{}, plan.Env...),
	}
	for _, address := range plan.URLs {
		a.contact(address)
	}
	return a
}

func trace(plan tool.Plan, dir, root string, private bool) *tracer {
	t := &tracer{Action: untraced(plan), root: root, workspace: dir, private: private, seen: map[string]bool{}}
	// What arrives on stdin is unknown: an agent can type into a shell that it has left running.
	t.dir, t.stdin = word{text: dir}, piped
	t.stdin.terminal = true
	argument := func(text string) word { return word{text: text} }
	if plan.Masked {
		argument = masked
	}
	t.named(plan.Reads, read)
	t.named(plan.Writes, write)
	if plan.Globs {
		t.globbed(plan.Reads)
	}
	for _, start := range plan.Reads {
		for _, filter := range plan.Filters {
			t.filtered(word{text: start}, word{text: filter})
		}
	}
	if plan.Dir != "" {
		t.chdir(argument(plan.Dir))
	}
	if len(plan.Command) > 0 {
		argv := make([]word, len(plan.Command))
		for i, arg := range plan.Command {
			argv[i] = argument(arg)
		}
		t.run(argv)
	}
	if plan.Shell != "" {
		t.script(word{text: plan.Shell})
	}
	return t
}

func kind(plan tool.Plan) string {
	switch {
	case len(plan.Command) > 0 || plan.Shell != "":
		return "shell"
	case len(plan.Writes) > 0:
		return "write"
	case plan.Searches:
		return "search"
	case len(plan.Reads) > 0:
		return "read"
	}
	return "other"
}

// tracer follows a plan as if every part of it ran.
type tracer struct {
	Action
	scope
	root      string
	workspace string // the root of the workspace that the call is made in
	private   bool
	checkouts []string // the tops of the repository's, the root's own first; read when a path first needs them
	listed    map[listing]bool
	made      map[string]bool      // folders that the text makes
	outputs   map[syntax.Node]word // what each substitution printed, when it last ran

	patches   []Patch
	functions map[string]*function
	postponed []postponed
	seen      map[string]bool // the commands and settings that are listed
	repeats   int             // above 0 while going over text again

	bytes, depth, looks, walked, rounds int // spent, of the limits
}

// scope is the state that a subshell inherits and cannot hand back.
type scope struct {
	place            // where the command in hand starts
	after  outcome   // of the last command
	tested bool      // a failure here is looked at, so set -e lets it pass
	left   *[]place  // where the loop or function in hand was cut short
	locals *[]string // the variables of the function in hand
	stdin  word
	stdout *output // nil if nothing reads it
	hole   *hole   // that find or xargs fills in the text being read
	remote bool    // this runs on another machine, or in a container
	source string  // the shell text being read
}

// named lists the files of a file tool. Some tools clean link/../x before they open it and some do not, so both count.
func (t *tracer) named(files []string, how use) {
	for _, file := range files {
		t.touch(word{text: file}, how)
		if clean := path.Clean(file); clean != file {
			t.touch(word{text: clean}, how)
		}
	}
}

// subshell undoes what fn does to the scope.
func (t *tracer) subshell(fn func()) {
	outer := t.scope
	t.left, t.locals = nil, nil
	fn()
	t.scope = outer
}

// spend accounts for n bytes, and reports whether there is room for them.
func (t *tracer) spend(n int) bool {
	t.bytes += n
	return t.within(t.bytes, maxBytes)
}

// look accounts for n looks at the disk, and reports whether there is room for them.
func (t *tracer) look(n int) bool {
	t.looks += n
	return t.within(t.looks, maxLooks)
}

func (t *tracer) within(n, limit int) bool {
	t.Opaque = t.Opaque || n > limit
	return n <= limit
}
