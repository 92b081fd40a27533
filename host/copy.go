package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/tools/bridge"
)

// PrivateCopy says that a workspace is a copy of someone else's code, and so that nothing in it is trusted.
type PrivateCopy struct {
	Name, Kind      string // of the source, as a run's first event gives them
	Tenant, Session string // for the audit log

	// Snapshot is the copy as it was made, outside it. Every file that the workspace
	// obeys is read from there, so nothing that runs in the copy can edit its own guard.
	Snapshot string

	// Scratch is a folder outside the copy, for its programs' homes and temporary files.
	Scratch string

	Sandbox Sandbox

	site *launch.Copy // set in an open's own value
}

// Sandbox says how a private copy's programs are confined.
type Sandbox struct {
	Kind    string   // "bubblewrap", "landlock" or "none"; if empty, no program may start
	Network bool     // programs may use it, and the copy's URLs are contacted
	Env     []string // names or globs of the only variables that the copy's files may read
	Expose  []string // further folders that programs may read
	Hide    []string // folders that they must not see, wherever those lie, besides the runtime's own
}

// WithPrivateCopy opens the workspace as a private copy. It has no memory, and its model config is ignored.
func (b WorkspaceBuilder) WithPrivateCopy(c PrivateCopy) WorkspaceBuilder {
	c.Sandbox.Env, c.Sandbox.Expose = appended(nil, c.Sandbox.Env...), appended(nil, c.Sandbox.Expose...)
	c.Sandbox.Hide = appended(nil, c.Sandbox.Hide...)
	b.copy = &c
	return b
}

// settleCopy prepares a private copy, the first time that its files are read. An open that it finds problems with fails.
func (w *Workspace) settleCopy() []conf.Problem {
	if w.recipe.copy == nil || w.recipe.copy.site != nil {
		return nil
	}
	c := *w.recipe.copy // the builder's is shared with other opens
	site, err := c.prepare(w.runtime)
	if err != nil {
		return []conf.Problem{{Message: "the private copy: " + err.Error()}}
	}
	if problems := linksOut(site.Snapshot); len(problems) > 0 {
		return problems
	}
	c.site, w.recipe.copy = site, &c
	w.recipe.noShell = w.recipe.noShell || site.Kind == ""
	return nil
}

func (c PrivateCopy) prepare(r *Runtime) (*launch.Copy, error) {
	s := c.Sandbox
	if err := sandbox.CheckKind(cmp.Or(s.Kind, sandbox.None)); err != nil {
		return nil, err
	}
	if c.Snapshot == "" || c.Scratch == "" {
		return nil, errors.New("it needs a Snapshot and a Scratch folder")
	}
	made := os.MkdirAll(c.Scratch, 0o700)
	snapshot, snapshotErr := folders.Canonical(c.Snapshot)
	scratch, scratchErr := folders.Canonical(c.Scratch)
	box := sandbox.New(s.Kind, s.Network, s.Expose, slices.Concat(s.Hide, r.folders, []string{c.Scratch}))
	return &launch.Copy{Snapshot: snapshot, Scratch: scratch, Box: box, Kind: s.Kind, Network: s.Network, Env: s.Env}, cmp.Or(made, snapshotErr, scratchErr)
}

// private returns nil unless the workspace is a private copy.
func (w *Workspace) private() *launch.Copy {
	if w.recipe.copy == nil {
		return nil
	}
	return w.recipe.copy.site
}

// origin returns the folder whose files the workspace obeys.
func (w *Workspace) origin() string {
	if c := w.private(); c != nil {
		return c.Snapshot
	}
	return w.root
}

// local writes the snapshot's paths from its top, which is how the copy's tools and its user know those files.
func (w *Workspace) local(text string) string {
	if c := w.private(); c != nil {
		return strings.ReplaceAll(strings.ReplaceAll(text, c.Snapshot+"/", ""), c.Snapshot, "the copy")
	}
	return text
}

func (w *Workspace) localProblems(problems []conf.Problem) {
	for i, p := range problems {
		problems[i].File, problems[i].Message = w.local(p.File), w.local(p.Message)
	}
}

// linksOut finds the files that discovery would read through a link out of the snapshot. It looks at nothing out there.
func linksOut(snapshot string) (problems []conf.Problem) {
	view := sandbox.Only(snapshot)
	inside := func(names ...string) bool {
		before := len(problems)
		for _, name := range names {
			if _, err := view.Stat(filepath.Join(snapshot, name)); errors.Is(err, sandbox.ErrOutside) {
				problems = append(problems, conf.Problem{
					Origin: conf.Origin{Scope: conf.Workspace, File: name}, Message: "a link leads it out of the copy: put the file itself here",
				})
			}
		}
		return len(problems) == before
	}
	inside(".mcp.json")
	if !inside(".basis") {
		return problems
	}
	inside(slices.Concat(conf.Spellings(".basis", "tools"), conf.Spellings(".basis", "plugins"), conf.Spellings(".basis", "hooks"))...)
	if !inside(".basis/bundles") {
		return problems
	}
	bundles, _ := os.ReadDir(filepath.Join(snapshot, ".basis/bundles"))
	for _, b := range bundles {
		if dir := ".basis/bundles/" + b.Name(); !strings.HasPrefix(b.Name(), ".") && inside(dir) {
			inside(slices.Concat(conf.Spellings(dir, "agent"), conf.Spellings(dir, "tools"), []string{dir + "/prompt.md"})...)
		}
	}
	return problems
}

// maxPrograms bounds what opening a copy, or making one call in it, can start.
const maxPrograms = 64

func (d *declarations) limitPrograms() {
	programs := slices.Concat(programsOf(d.plugins), programsOf(d.servers), programsOf(d.hooks))
	if programs = slices.DeleteFunc(programs, func(p launch.Program) bool { return !p.NeedsConsent() }); len(programs) > maxPrograms {
		d.problems = append(d.problems, conf.Problem{
			Origin: programs[maxPrograms].Origin, Message: fmt.Sprintf("a private copy may have %d plugins, servers and hooks that are not rules: remove some", maxPrograms),
		})
	}
}

func programsOf[T programmed](entries []T) (programs []launch.Program) {
	for _, e := range entries {
		programs = append(programs, e.Program())
	}
	return programs
}

// dropPrograms leaves out every entry that would start one, but for the hooks, which must go on to deny.
func (d *declarations) dropPrograms() {
	d.tools, d.plugins = nil, nil
	d.servers = slices.DeleteFunc(d.servers, func(s *bridge.Client) bool { return s.Program().URL == "" })
	for i := range d.bundles {
		d.bundles[i].tools = nil
	}
}
