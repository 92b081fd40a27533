// Package privatecopy makes a private copy of a folder, a git repository or a demo, opens it as a workspace,
// and gets the work out again as a patch. The source is never written to.
package privatecopy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/copies"
)

// Options say what may be copied. The zero value takes any source that this process can reach, within the default limits.
type Options struct {
	Ref      string   // a branch, a tag or a full commit id, for a git URL
	MaxBytes int64    // 50 MiB, if zero
	MaxFiles int      // 20,000, if zero
	Never    []string // folders that are never copied, besides the user's own folders of basisd

	// Allow is for a spec that someone else has chosen. It also keeps this machine's git and ssh credentials from a clone.
	Allow *Sources
}

// Sources are those that may be copied, besides the demos.
type Sources struct {
	Roots       []string // folders in these
	GitPrefixes []string // URLs under these
}

// RefusedError is a spec that is malformed or not allowed, or a copy or a patch that is over a limit.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// Copy is a private copy on disk. It stays there until Remove.
type Copy struct {
	home, name, kind string
}

// Make copies the source that spec names: "demo:NAME", a folder or a git URL.
// All that belongs to the copy goes in dir, which must not exist yet, and is not left behind on an error.
func Make(ctx context.Context, spec, dir string, o Options) (*Copy, error) {
	source, err := copies.Parse(spec, o.Ref)
	if err == nil && o.Allow != nil {
		source, err = source.Within(o.Allow.Roots, o.Allow.GitPrefixes)
	}
	if err != nil {
		return nil, public(err)
	}
	c := &Copy{name: source.Name, kind: string(source.Kind)}
	if c.home, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.Mkdir(c.home, 0o700); err != nil {
		return nil, fmt.Errorf("a copy needs a new folder, in one that exists: %w", err)
	}
	never := append([]string{c.home}, o.Never...)
	for _, find := range []func() (string, error){folders.Config, folders.Data} {
		if own, err := find(); err == nil {
			never = append(never, own)
		}
	}
	limits := copies.Options{MaxBytes: o.MaxBytes, MaxFiles: o.MaxFiles, Never: never}
	if _, err := copies.Make(ctx, source, c.Dir(), c.snapshot(), limits); err != nil {
		return nil, errors.Join(public(err), c.Remove())
	}
	return c, nil
}

// Dir returns the folder that is worked in.
func (c *Copy) Dir() string { return filepath.Join(c.home, "work") }

func (c *Copy) snapshot() string { return filepath.Join(c.home, "snapshot") }

// Builder returns a builder that opens the copy, trusts nothing in it, and runs its programs in the sandbox.
// With a zero Sandbox there are only the file tools.
func (c *Copy) Builder(sandbox host.Sandbox) host.WorkspaceBuilder {
	return host.NewWorkspaceBuilder(c.Dir()).WithPrivateCopy(host.PrivateCopy{
		Name: c.name, Kind: c.kind, Snapshot: c.snapshot(), Scratch: filepath.Join(c.home, "scratch"), Sandbox: sandbox,
	})
}

// Diff writes what has changed since Make, as a patch that git apply takes. With no change it writes nothing.
func (c *Copy) Diff(ctx context.Context, w io.Writer) error {
	return public(copies.Diff(ctx, w, c.snapshot(), c.Dir()))
}

// Remove deletes the copy, and the work in it. Close its workspaces first.
func (c *Copy) Remove() error { return copies.Remove(c.home) }

// public gives a refusal a type that other modules can name.
func public(err error) error {
	if _, refused := errors.AsType[*copies.Refusal](err); refused {
		return &RefusedError{err.Error()}
	}
	return err
}
