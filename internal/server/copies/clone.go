package copies

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/process/child"
)

// cloneTime bounds a whole clone. Tests shorten it.
var cloneTime = 60 * time.Second

const fetched = "refs/basis/copy"

// clone fetches one commit into a bare repository at dir, copies its files out, and removes dir.
// With no checkout, there is nothing for a hook, a filter or a submodule to act on.
func clone(ctx context.Context, out *sink, s Spec, dir string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, cloneTime,
		refuse("cloning %s took more than %g s: check the URL, or clone it yourself and give the folder", s.Name, cloneTime.Seconds()))
	defer cancel()
	git, err := gitCommand(s, dir, out.MaxBytes)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if err = fetch(ctx, out, s, git); err == nil {
		err = unpack(ctx, out, git)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return Remove(dir)
}

func fetch(ctx context.Context, out *sink, s Spec, git child.Command) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	run := func(args ...string) (child.Output, error) {
		result, err := child.Run(ctx, child.Job{Command: withArgs(git, args...), Timeout: 2 * cloneTime, Limit: 64 << 10})
		return result, cmp.Or(context.Cause(ctx), err)
	}
	result, err := run("init", "--quiet", "--bare", "--template=")
	if err != nil {
		return err
	} else if !result.OK() {
		return fmt.Errorf("git init %s: %s", result.Ending, git.Secrets.Quote(result.Stderr.Data))
	}

	// A pack also holds the names of the files, and an index.
	allowance := 1<<20 + 256*int64(out.MaxFiles)
	watcher.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); sizeOf(git.Dir)-allowance <= out.MaxBytes; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
		stop(out.tooLarge())
	})
	// Unlike clone, fetch takes a commit id as well as a name.
	result, err = run("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc",
		"--", s.source, cmp.Or(s.Ref, "HEAD")+":"+fetched)
	if err != nil || result.OK() {
		return err
	}
	return gitFailed(out, git, result.Ending, result.Stderr.Data)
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

func gitFailed(out *sink, git child.Command, ending string, stderr []byte) error {
	words := strings.Join(strings.Fields(git.Secrets.Quote(stderr)), " ")
	hint := "check the URL and the ref"
	switch {
	case strings.Contains(words, "attempting to allocate"): // GIT_ALLOC_LIMIT
		return out.tooLarge()
	case strings.Contains(words, "terminal prompts disabled"), strings.Contains(words, "Authentication failed"):
		hint = "check the URL, and for a private repository write https://USER:TOKEN@HOST/PATH"
	case strings.Contains(words, "returned error: 30"):
		hint = "the server redirects, so give the URL that it leads to"
	}
	return refuse("cannot clone %s: %s (git %s: %s)", out.name, hint, ending, words)
}
