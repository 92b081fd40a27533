package connect

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Request says what to do to an agent's settings.
type Request struct {
	Agent    string
	Root     string // the project
	User     bool   // the user's settings instead
	Remove   bool
	Optional bool // without basisd the agent works on, unguarded
}

// Plan is a request worked out in full, with nothing written yet.
type Plan struct {
	Title    string // the agent's name, for people
	Changes  []Change
	Notes    []string // what the user has to know, or do next
	Warnings []string // how a hook that is there already lets calls through
	Off      []string // the settings, by file and key, that keep the hook from running at all
}

// Change is a new text for one file. A file that is left with none goes.
type Change struct {
	Path          string
	before, after string
	existed, gone bool
	private       bool
	undo          *undo // to keep for the day of --remove
	fresh         bool  // any undo that is kept is out of date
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
func Prepare(r Request) (*Plan, error) {
	a, known := find(r.Agent)
	if !known {
		return nil, fmt.Errorf("unknown agent %q: use one of %s", r.Agent, strings.Join(Agents(), ", "))
	}
	user, err := a.userFiles()
	if err != nil {
		return nil, err
	}
	f, other := a.projectFiles(r.Root), user
	if r.User {
		f, other = other, f
	}
	paths := []string{f.servers, f.hooks}
	if f.servers == f.hooks {
		paths = paths[:1]
	}
	plan := &Plan{Title: a.title}
	for _, path := range paths {
		c, err := editor{a, path, path == f.servers, path == f.hooks}.change(r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if c.after != c.before {
			plan.Changes = append(plan.Changes, c)
		}
	}
	byHand, warnings := a.reviewHooks(f.hooks)
	plan.Notes = append(byHand, a.notes(r, f, other)...)
	if !r.Remove {
		plan.Warnings, plan.Off = warnings, a.switchedOff(r, a.projectFiles(r.Root), user)
	}
	return plan, nil
}

// editor edits one file, which holds the agent's servers, its hooks or both.
type editor struct {
	agent
	path           string
	servers, hooks bool
}

func (e editor) change(r Request) (Change, error) {
	c := Change{Path: e.path, private: r.User}
	var err error
	if c.before, c.existed, err = read(e.path); err != nil {
		return c, err
	}
	if r.Remove {
		c.after, err = e.remove(c.before)
		c.fresh = true
		if original, ok := loadUndo(e.path).apply(c.after); ok && c.after != c.before {
			c.after = original
		} else {
			c.gone = strings.TrimPrefix(c.after, bom) == ""
		}
		return c, err
	}
	if c.after, err = e.add(c.before, r.Optional); err != nil {
		return c, err
	}
	if without, err := e.remove(c.before); err == nil && without == c.before { // the first time
		c.fresh = true
		if bare, err := e.remove(c.after); err == nil && c.existed && (bare != c.before || strings.TrimPrefix(bare, bom) == "") {
			c.undo = newUndo(bare, c.before)
		}
	}
	return c, nil
}

func (e editor) add(text string, optional bool) (_ string, err error) {
	body := strings.TrimPrefix(text, bom)
	mark := text[:len(text)-len(body)]
	if e.servers {
		body, err = e.addServer(e.path, body)
	}
	if e.hooks && err == nil {
		body, err = e.addHooks(body, optional)
	}
	return mark + body, err
}

func (e editor) remove(text string) (_ string, err error) {
	body := strings.TrimPrefix(text, bom)
	mark := text[:len(text)-len(body)]
	if e.hooks {
		body, err = e.removeHooks(body)
	}
	if e.servers && err == nil {
		body, err = e.removeServer(e.path, body)
	}
	return mark + body, err
}
