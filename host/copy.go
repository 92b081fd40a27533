package host

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/tools/command"
	"github.com/basisd/basisd/internal/tools/kinds"
	"github.com/basisd/basisd/internal/tools/pins"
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
}

// Sandbox says how a private copy's programs are confined.
type Sandbox struct {
	Kind    string   // "bubblewrap", "landlock" or "none"; if empty, no program may start
	Network bool     // programs may use it, and the copy's URLs are contacted
	Env     []string // names or globs of the only variables that the copy's files may read
	Expose  []string // further folders that programs may read
	Hide    []string // folders that they must not see, wherever those lie, besides the runtime's own

	// Limits, of which a zero is none. The first two need a kind that confines, and the second bubblewrap and a user other than root.
	MaxMemory    int64 // bytes that each process may allocate
	MaxProcesses int   // processes and threads of one program
	MaxPrograms  int   // commands that run at once, and as many hooks, in all the runtime's copies with this limit; the others wait
}

// WithPrivateCopy opens the workspace as a private copy. It has no memory, and its model config is ignored.
func (b WorkspaceBuilder) WithPrivateCopy(c PrivateCopy) WorkspaceBuilder {
	c.Sandbox.Env, c.Sandbox.Expose = appended(nil, c.Sandbox.Env...), appended(nil, c.Sandbox.Expose...)
	c.Sandbox.Hide = appended(nil, c.Sandbox.Hide...)
	b.copy = &c
	return b
}

// confine gives the site its Copy, which is from then on the one value that says what may be read, started and told.
func (l *loader) confine(c PrivateCopy) (unsafe []conf.Problem) {
	confinement, err := c.prepare(l.runtime)
	if err != nil {
		return []conf.Problem{{Message: "the private copy: " + err.Error()}}
	}
	l.site.Copy, l.noShell = confinement, l.noShell || confinement.Kind == ""
	// The data folder holds the copy, which is the session's to change.
	l.site.Folders = slices.DeleteFunc(appended(l.site.Folders, confinement.Snapshot), func(dir string) bool {
		dir, err := folders.Canonical(dir)
		return err == nil && folders.Holds(dir, l.site.Root)
	})
	return linksOut(confinement)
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
	limits := sandbox.Limits{Memory: s.MaxMemory, Processes: s.MaxProcesses, Tenant: c.Tenant, Session: scratch}
	if min(s.MaxMemory, int64(s.MaxProcesses), int64(s.MaxPrograms)) < 0 {
		return nil, errors.New("a limit of its sandbox is negative")
	} else if s.MaxPrograms > 0 {
		places, _ := r.programs.LoadOrStore(s.MaxPrograms, sandbox.NewPlaces(s.MaxPrograms))
		limits.Programs = places.(*sandbox.Places)
	}
	box = box.WithLimits(limits)
	confinement := &launch.Copy{Snapshot: snapshot, Scratch: scratch, Box: box, Kind: s.Kind, Network: s.Network, Env: s.Env}
	return confinement, cmp.Or(made, snapshotErr, scratchErr)
}

// linksOut finds the files that discovery would read through a link out of the snapshot.
func linksOut(c *launch.Copy) (problems []conf.Problem) {
	inside := func(names ...string) bool {
		found := c.LinksOut(names...)
		problems = append(problems, found...)
		return len(found) == 0
	}
	var files []string
	for _, k := range kinds.All {
		if files = append(files, conf.Spellings(".basis", k.File)...); k.InRoot != "" {
			inside(k.InRoot)
		}
	}
	if !inside(".basis") {
		return problems
	}
	files = slices.Concat(files, conf.Spellings(".basis", "hooks"), conf.Spellings(".basis", packages.Manifest))
	if inside(append(files, ".basis/"+packages.Lock, ".basis/"+pins.File)...); !inside(".basis/bundles") {
		return problems
	}
	bundles, _ := os.ReadDir(filepath.Join(c.Snapshot, ".basis/bundles"))
	for _, b := range bundles {
		if dir := ".basis/bundles/" + b.Name(); !strings.HasPrefix(b.Name(), ".") && inside(dir) {
			inside(slices.Concat(conf.Spellings(dir, "agent"), conf.Spellings(dir, "tools"), []string{dir + "/prompt.md"})...)
		}
	}
	return problems
}

// holdToCopy applies a private copy's limits to entries of every kind, and names its files as its user knows them.
func (d *discovery) holdToCopy() {
	c := d.site.Copy
	var programs []launch.Program
	for _, e := range d.items {
		if _, stays := e.Entry.(kinds.Provider); stays {
			programs = append(programs, e.Program())
		}
	}
	for _, h := range d.hooks {
		programs = append(programs, h.Program())
	}
	d.problems = append(d.problems, c.Limit(programs)...)
	// A hook that cannot start stays, since it must go on to deny.
	d.items = slices.DeleteFunc(d.items, func(e item) bool { return !c.MayStart(e.Program()) })
	for i, b := range d.bundles {
		d.bundles[i].tools = slices.DeleteFunc(b.tools, func(t *command.Tool) bool { return !c.MayStart(t.Program()) })
	}

	c.LocalProblems(d.problems)
	c.LocalProblems(d.guide.Problems)
	for i, file := range d.guide.Instructions {
		d.guide.Instructions[i].Path = c.Name(file.Path)
	}
	for i, s := range d.guide.Skills {
		d.guide.Skills[i].Path = c.Local(s.Path)
	}
}
