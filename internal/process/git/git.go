// Package git fetches a commit into a bare repository, and reads its files out.
// With no checkout, there is nothing for a hook, a filter or a submodule to act on.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/process/child"
)

// Repo is a repository of our own, which nobody else uses. Only a method's context limits its time.
type Repo struct {
	Dir     string
	Program child.Command // git, with no arguments, and with its GIT_DIR at Dir
}

// Error is a git that failed.
type Error struct{ Ending, Words string }

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Ending, e.Words) }

func (r Repo) failure(ending string, stderr []byte) error {
	return &Error{ending, strings.Join(strings.Fields(r.Program.Secrets.Quote(stderr)), " ")}
}

// ErrTooLarge is a fetch that was stopped at its limit.
var ErrTooLarge = errors.New("the repository is too large")

func (r Repo) command(args ...string) child.Command {
	r.Program.Args = append([]string{"git"}, args...)
	return r.Program
}

// Run returns the first 64 MiB of what git prints.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	out, err := child.Run(ctx, child.Job{Command: r.command(args...), Timeout: 24 * time.Hour, Limit: 64 << 20})
	if err = cmp.Or(context.Cause(ctx), err); err == nil && !out.OK() {
		err = r.failure(out.Ending, out.Stderr.Data)
	}
	return string(out.Stdout.Data), err
}

// Init makes the repository.
func (r Repo) Init(ctx context.Context, options ...string) error {
	_, err := r.Run(ctx, append([]string{"init", "--quiet", "--bare", "--template="}, options...)...)
	return err
}

// Fetch runs git fetch for as long as fits says yes to the size of the repository, which it is told many times a second.
func (r Repo) Fetch(ctx context.Context, fits func(size int64) bool, args ...string) error {
	var watcher sync.WaitGroup
	ctx, stop := context.WithCancelCause(ctx)
	watcher.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); fits(sizeOf(r.Dir)); {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
		stop(ErrTooLarge)
	})
	onePack := []string{"-c", "fetch.unpackLimit=1"} // whose growth is easy to watch
	_, err := r.Run(ctx, slices.Concat(onePack, strings.Fields("fetch --quiet --no-tags --no-recurse-submodules --no-auto-gc"), args)...)
	stop(nil)
	if watcher.Wait(); err == nil && !fits(sizeOf(r.Dir)) { // it was over between two looks
		return ErrTooLarge
	}
	return err
}

func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // git renames its files as it goes
			size += info.Size()
		}
		return nil
	})
	return size
}
