// Package sandbox confines programs to a few folders, and keeps them from the network.
// It also lets us look at the disk as such a program would, so that nothing we do for one reaches further than it can.
package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/internal/process/child"
)

// The kinds of sandbox.
const (
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
	None       = "none"
)

// Box is a sandbox. It is a [child.Sandbox], and never changes.
type Box struct {
	View
	kind    string
	network bool
	limits  Limits

	Home, Temp string // as its program knows them
}

// New returns a box that shows the system, the toolchains on our PATH and the
// exposed folders. Of a hidden folder it shows only the parts that are exposed by name.
func New(kind string, network bool, expose, hide []string) *Box {
	return &Box{View: machine(network, expose, hide), kind: kind, network: network}
}

// For returns the box for one program. It may write work, read own, and has its home and temporary files in scratch.
// work and scratch are canonical.
func (b Box) For(work, scratch string, own ...string) *Box {
	b.View, b.Home, b.Temp = maps.Clone(b.View), filepath.Join(scratch, "home"), filepath.Join(scratch, "tmp")
	for _, dir := range []string{work, b.Home, b.Temp} {
		b.View[dir] = mount{writable, dir}
	}
	for _, path := range own {
		b.show(path, true)
	}
	// A mount inside a folder that a program writes could be led astray by a link.
	if b.kind == Bubblewrap && !b.leadsTo(temp) {
		b.View[temp] = b.View[b.Temp]
		delete(b.View, b.Temp)
		b.Temp = temp
	}
	return &b
}

// temp is where programs put temporary files whatever TMPDIR says.
const temp = "/tmp"

// Wrap is part of [child.Sandbox].
func (b *Box) Wrap(c child.Command) (*child.Wrapper, error) {
	if err := errors.Join(os.MkdirAll(b.Home, 0o700), os.MkdirAll(b.View[b.Temp].source, 0o700)); err != nil {
		return nil, fmt.Errorf("making its home: %w", err)
	}
	t := taken.Load()
	if t == nil || b.limits.Session == "" {
		return b.wrap(c)
	}
	w, err := b.WithLimits(Limits{}).wrap(c) // no rlimits
	if w != nil {
		w.NewCgroup = func() (child.Cgroup, error) { return t.add(b.limits) }
	}
	return w, err
}

func (b *Box) wrap(c child.Command) (*child.Wrapper, error) {
	switch b.kind {
	case Bubblewrap:
		return b.bubblewrap(c)
	case Landlock:
		return b.landlock(c)
	}
	return nil, CheckKind(b.kind)
}

// CheckKind reports a name that is no kind's.
func CheckKind(kind string) error {
	if kind != Bubblewrap && kind != Landlock && kind != None {
		return fmt.Errorf("there is no sandbox called %.40q: choose %s, %s or %s", kind, Bubblewrap, Landlock, None)
	}
	return nil
}
