package builtin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/process/launch"
)

// Place is what one workspace adds to the tools, which are the same for all.
type Place struct {
	Annexes []Annex
	Copy    *launch.Copy // nil unless the workspace is a private copy
}

// Annex is a folder beside the workspace, such as its memory, that the file tools reach by an absolute path.
type Annex struct {
	Dir      string
	Writable bool
}

type placeKey struct{}

// In returns the context for a call in a place.
func In(ctx context.Context, p *Place) context.Context { return context.WithValue(ctx, placeKey{}, p) }

func placeOf(ctx context.Context) Place {
	if p, ok := ctx.Value(placeKey{}).(*Place); ok {
		return *p
	}
	return Place{}
}

// annexFor returns the annex that a path names a part of, if there is one.
func (p Place) annexFor(paths []string) (Annex, bool) {
	for _, a := range p.Annexes {
		for _, path := range paths {
			if p.Copy != nil && slices.Contains(strings.Split(path, "/"), "..") {
				continue // whether it arrives would tell what exists on its way
			}
			if name, err := filepath.Rel(a.Dir, path); err == nil && filepath.IsLocal(name) {
				return a, true
			}
		}
	}
	return Annex{}, false
}

// open makes the annex a call's root, which confines the call just as the workspace would.
func (a Annex) open(writing bool) (workspace, error) {
	if writing && !a.Writable {
		return workspace{}, errors.New(a.Dir + " can be read and not changed: ask the user to make this change")
	}
	if writing {
		if err := os.MkdirAll(a.Dir, 0o700); err != nil {
			return workspace{}, cannot("make", a.Dir, err)
		}
	}
	dir, err := filepath.EvalSymlinks(a.Dir)
	if err != nil {
		return workspace{}, cannot("open", a.Dir, err)
	}
	w, err := openWorkspace(dir)
	w.prefix = a.Dir + "/"
	return w, err
}
