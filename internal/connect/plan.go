package connect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Request says what to do to an agent's settings.
type Request struct {
	User     bool // the user's settings instead of the project's
	Remove   bool
	Optional bool // without basisd the agent works on, unguarded
}

// Plan is a request worked out in full, with nothing written yet.
type Plan struct {
	Changes  []Change
	Notes    []string // what the user has to know, or do next
	Warnings []string // how a hook that is there already lets calls through
	Off      []string // the settings, by file and key, that keep the hook from blocking anything

	record func() error // may be nil
}

// Change is a new text for one file. A file that is left with none goes.
type Change struct {
	Path          string
	before, after string
	existed, gone bool
	private       bool
	within        string // the folder that stays, however empty the file leaves it
	undo          *undo  // to keep for the day of --remove
	fresh         bool   // any undo that is kept is out of date
}

// Verb says what happens to the file.
func (c Change) Verb() string {
	switch {
	case !c.existed:
		return "Created"
	case c.gone:
		return "Deleted"
	}
	return "Changed"
}

// Diff returns the change as a unified diff, with the file called name.
func (c Change) Diff(name string) string {
	from, to := name, name
	if !c.existed {
		from = "/dev/null"
	} else if c.gone {
		to = "/dev/null"
	}
	return udiff.Unified(from, to, c.before, c.after)
}

// Prepare reads the agent's settings, and works out their new text.
func (p Project) Prepare(r Request) (*Plan, error) {
	plan := &Plan{}
	for _, e := range p.editors(r) {
		c, err := e.change()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.path, err)
		}
		if c.within = p.base(c.Path); c.after != c.before {
			plan.Changes = append(plan.Changes, c)
		}
		plan.review(p, r, c)
	}
	if p.Settings.Standby && !r.User {
		plan.record = func() error { return p.record(!r.Remove) }
	}
	plan.Notes = append(plan.Notes, p.notes(r)...)
	if !r.Remove {
		plan.Off = append(plan.Off, p.switchedOff(r.User)...)
	}
	return plan, nil
}

// editors returns an editor for each file that the request is about.
func (p Project) editors(r Request) []editor {
	m, f := required, p.files()
	if r.Optional {
		m = optional
	}
	if r.User {
		f = p.user
	}
	one := func(path string, parts ...part) editor { return editor{path, parts, r.Remove, r.User} }
	server, hook := serverEntry{p.Settings.Server, f.Servers, r.Optional}, p.hook(m)
	if r.User && r.Remove && p.Settings.Standby && p.needsStandby(false) {
		hook = stays{p.hook(standby)}
	}
	editors := []editor{one(f.Servers, server), one(f.Hooks, hook)}
	if f.Servers == f.Hooks {
		editors = []editor{one(f.Hooks, server, hook)}
	}

	switch {
	case r.User, f == p.user:
	case p.localFile() != "":
		exclude := filepath.Join(p.checkout.GitDir(), "info", "exclude")
		editors = append(editors, one(p.localFile(), hook), one(exclude, excluded(p.Settings.Local)))
	case p.Settings.Standby && !p.hasUserHook() && (!r.Remove || !p.needsStandby(true)):
		editors = append(editors, editor{p.user.Hooks, []part{p.hook(standby)}, r.Remove, true})
	}
	return editors
}

func (p Project) hook(m mode) part {
	if p.Settings.Script != "" {
		return hookScript{p.Agent, m}
	}
	return hookEntries{p.Agent, m}
}

// hasUserHook reports whether the user's settings guard every project.
func (p Project) hasUserHook() bool {
	return slices.ContainsFunc(p.hooksIn(p.user.Hooks), func(h Hook) bool { return !h.Standby })
}

// review says which entries of a file are the user's own, and where one would still let calls through.
func (plan *Plan) review(p Project, r Request, c Change) {
	for _, h := range p.hooksOf(c.Path, c.after) {
		if !h.Ours {
			plan.Notes = append(plan.Notes, fmt.Sprintf("The %s is set up by hand, and stays as it is: %s", h, h.Line))
		}
		for _, g := range h.gaps {
			switch text := fmt.Sprintf("the %s %s: %s", h, g.what, g.mend); {
			case r.Remove:
			case g.total:
				plan.Off = append(plan.Off, text)
			default:
				plan.Warnings = append(plan.Warnings, text)
			}
		}
	}
}

// notes says what a request leaves for the user to know or do.
func (p Project) notes(r Request) (notes []string) {
	f, other := p.files(), p.user
	if r.User {
		f, other = other, f
	}
	text, _, _ := read(f.Servers)
	if state, _ := (serverEntry{p.Settings.Server, f.Servers, r.Optional}).state(strings.TrimPrefix(text, bom)); state == tailored {
		notes = append(notes, fmt.Sprintf("The basisd server in %s is set up by hand, and stays as it is. connect would write: %s",
			f.Servers, strings.ReplaceAll(strings.TrimSpace(p.Settings.Server.Entry), "\n", "; ")))
	}
	switch {
	case r.Remove && other != f && slices.ContainsFunc(p.hooksIn(other.Hooks), func(h Hook) bool { return !h.Standby }):
		return append(notes, fmt.Sprintf("The hook is still in %s.", other.Hooks))
	case r.Remove:
		return notes
	case !r.User && p.Settings.RootOnly() && !p.hasUserHook():
		notes = append(notes, p.subfolderNote())
	}
	return append(notes, p.Settings.Next...)
}

func (p Project) subfolderNote() string {
	why := p.Title + " reads the project's settings only when it starts at the root."
	switch {
	case p.Settings.Standby:
		why += " A hook in your own settings covers the subfolders, and does nothing in other projects."
	case p.localFile() != "":
		why += fmt.Sprintf(" %s, which git ignores, covers the subfolders and worktrees.", p.Settings.Local)
	default:
		return why + fmt.Sprintf(" Outside git, only `basisd connect %s --user` covers the subfolders.", p.Name)
	}
	return why + fmt.Sprintf(" So each teammate must run `basisd connect %s` too.", p.Name)
}
