package launch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/sandbox"
)

// The methods in this file say what a private copy's user may be told, and what its files may ask for.
// On a nil Copy, which is a workspace in place, all but LinksOut change nothing.

// Origin returns the folder whose files a workspace at root obeys.
func (c *Copy) Origin(root string) string {
	if c == nil {
		return root
	}
	return c.Snapshot
}

// Local writes the snapshot's paths from its top, which is how the copy's tools and its user know those files.
func (c *Copy) Local(text string) string {
	if c == nil {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, c.Snapshot+"/", ""), c.Snapshot, "the copy")
}

// Name is Local for one file. Of the operator's files it gives only the base name.
func (c *Copy) Name(file string) string {
	if file = c.Local(file); c != nil && filepath.IsAbs(file) {
		return "global:" + filepath.Base(file)
	}
	return file
}

// LocalProblems applies Local to each.
func (c *Copy) LocalProblems(problems []conf.Problem) {
	for i, p := range problems {
		problems[i].File, problems[i].Message = c.Local(p.File), c.Local(p.Message)
	}
}

// ErrWithheld stands for the failure of an operator's entry, which may hold the machine's paths and anything that it printed.
var ErrWithheld = errors.New("the server's log says why")

// Redact returns what a caller may know of an entry's failure.
func (c *Copy) Redact(p Program, err error) error {
	switch {
	case c == nil || err == nil:
		return err
	case p.Origin.Scope != conf.Workspace:
		return ErrWithheld
	}
	return errors.New(c.Local(err.Error()))
}

// MayStart is false for a program in a copy that has no sandbox.
func (c *Copy) MayStart(p Program) bool { return c == nil || c.Kind != "" || p.URL != "" }

// maxPrograms bounds what opening a copy, or making one call in it, can start.
const maxPrograms = 64

// Limit refuses too many programs that start by themselves.
func (c *Copy) Limit(programs []Program) []conf.Problem {
	programs = slices.DeleteFunc(programs, func(p Program) bool { return !p.NeedsConsent() || !p.reachesOut() })
	if c == nil || len(programs) <= maxPrograms {
		return nil
	}
	message := fmt.Sprintf("a private copy may have %d plugins, servers and hooks that are not rules: remove some", maxPrograms)
	return []conf.Problem{{Origin: programs[maxPrograms].Origin, Message: message}}
}

// LinksOut refuses those of the snapshot's files that a link leads out of it. It looks at nothing out there.
func (c *Copy) LinksOut(names ...string) (problems []conf.Problem) {
	for _, name := range names {
		if _, err := sandbox.Only(c.Snapshot).Stat(filepath.Join(c.Snapshot, name)); errors.Is(err, sandbox.ErrOutside) {
			origin := conf.Origin{Scope: conf.Workspace, File: name}
			problems = append(problems, conf.Problem{Origin: origin, Message: "a link leads it out of the copy: put the file itself here"})
		}
	}
	return problems
}
