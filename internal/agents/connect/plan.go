package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/basisd/basisd/internal/config/folders"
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
	extra         bool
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
	if _, err := os.UserHomeDir(); err != nil && r.User {
		return nil, err
	}
	plan := &Plan{}
	for _, e := range p.editors(r) {
		c, err := e.change()
		if err != nil && e.extra {
			plan.skip(c, err)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", e.path, err)
		}
		if c.within = p.base(c.Path); c.after != c.before {
			plan.Changes = append(plan.Changes, c)
		}
		plan.review(p, r, c)
	}
	if (p.Settings.Standby || p.Settings.Local != "") && !r.User {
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
	one := func(path string, parts ...part) editor {
		return editor{path: path, parts: parts, removing: r.Remove, private: r.User}
	}
	server, hook := serverEntry{p.Settings.Server, f.Servers, r.Optional}, p.hook(m)
	if r.User && r.Remove && p.Settings.Standby && len(p.connections(false)) > 0 {
		hook = stays{p.hook(standby)}
	}
	editors := []editor{one(f.Servers, server), one(f.Hooks, hook)}
	if f.Servers == f.Hooks {
		editors = []editor{one(f.Hooks, server, hook)}
	}

	switch {
	case r.User, f == p.user:
	case p.localFile() != "" && r.Remove && p.othersNeedLocal():
	case p.localFile() != "":
		exclude := filepath.Join(p.checkout.GitDir(), "info", "exclude")
		editors = append(editors, one(p.localFile(), hook), one(exclude, excluded(p.Settings.Local)))
	case p.Settings.Standby && !p.hasUserHook() && (!r.Remove || len(p.connections(true)) == 0):
		editors = append(editors, editor{
			path: p.user.Hooks, parts: []part{p.hook(standby)}, removing: r.Remove, private: true, extra: true,
		})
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

// skip goes on without the standby hook, since the project's own settings can be changed all the same.
func (plan *Plan) skip(c Change, why error) {
	plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s, which is to cover the project's subfolders, is left as it was: %v", c.Path, why))
}

// othersNeedLocal reports whether another workspace of the repository, or its main checkout, is still connected.
func (p Project) othersNeedLocal() bool {
	main := p.checkout.Identify(p.root)
	return main != p.root && len(p.hooksIn(p.Settings.Project.In(main).Hooks)) > 0 ||
		slices.ContainsFunc(p.connections(true), func(root string) bool { return folders.Holds(p.checkout.Main(), root) })
}
