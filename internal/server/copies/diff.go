package copies

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/basisd/basisd/internal/text/plain"
)

// Tests lower these.
var (
	maxChanged int64 = 128 << 20 // bytes in the files that differ, before and after
	maxNew           = 100_000   // entries that the snapshot does not have
	maxEffort        = 2_000_000 // lines searched for the shortest patch
)

// change is one path that differs.
type change struct {
	path          string
	before, after version
}

// Diff writes the patch that turns snapshot into work, as git apply takes it. Comments at its top name what it leaves out.
// It reads every change before it writes, so a *Refusal, for a limit or an unreadable file, leaves w untouched.
func Diff(ctx context.Context, w io.Writer, snapshot, work string) error {
	before, err := openFolder(snapshot)
	if err != nil {
		return fmt.Errorf("cannot open the snapshot %s: %w", snapshot, err)
	}
	defer before.Close()
	after, err := openFolder(work)
	if err != nil {
		return unreadable(work, err)
	}
	defer after.Close()
	root, err := os.OpenRoot(work)
	if err != nil {
		return unreadable(work, err)
	}
	defer root.Close()
	c := comparison{ctx: ctx, bytesLeft: maxChanged, newLeft: maxNew, leftOut: omissions{ignores: ignoresOf(root)}}
	if err := c.folders(before, after, "", false); err != nil {
		return err
	}
	patch, effort := bufio.NewWriterSize(w, 64<<10), maxEffort
	c.leftOut.write(patch)
	for _, ch := range c.changes {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		writeChange(patch, ch, &effort)
		if _, err := patch.Write(nil); err != nil { // the first failed write sticks
			return err
		}
	}
	return patch.Flush()
}

// comparison walks the two trees together. Its time is bounded by the snapshot, which is ours, and the limits.
type comparison struct {
	ctx       context.Context
	changes   []change
	leftOut   omissions
	bytesLeft int64
	newLeft   int
	buffers   [2][64 << 10]byte
}

// folders compares two folders, of which one may be nil.
func (c *comparison) folders(before, after *folder, prefix string, inBuild bool) (err error) {
	var old, now []string
	if before != nil {
		if old, err = before.names(math.MaxInt); err != nil {
			return unreadable("./"+prefix, err)
		}
	}
	if after != nil {
		if now, err = after.names(len(old) + c.newLeft); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return unreadable("./"+prefix, err)
		}
	}
	names := slices.Concat(old, now)
	slices.Sort(names)
	names = slices.Compact(names)
	if c.newLeft -= len(names) - len(old); c.newLeft < 0 {
		return refuse("the copy has more than %d new files and folders, too many for a patch: remove some, such as those in ./%s",
			maxNew, prefix)
	}
	for _, name := range names {
		if err := c.entry(before, after, name, prefix+name, inBuild); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) entry(before, after *folder, name, path string, inBuild bool) error {
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	if len(path) > maxPath {
		return refuse("the copy has a path over %d bytes long, too long for a patch: remove %s", maxPath, plain.Cut(path, 80))
	}
	old, err := openSide(before, name, func(f form) bool { return f == special || gitsOwn(name, f) })
	if err != nil {
		return unreadable(path, err)
	}
	defer old.close()
	at := place{path: path, copied: old.mode != 0 || old.folder != nil, inBuild: inBuild}
	now, err := openSide(after, name, func(f form) bool { return c.leftOut.omit(c.ctx, at, f) })
	if err != nil {
		return unreadable(path, err)
	}
	defer now.close()

	if err := c.contents(path, old, now); err != nil {
		return err
	}
	if old.folder == nil && now.folder == nil {
		return nil
	}
	return c.folders(old.folder, now.folder, path+"/", inBuild || built(name))
}

func (c *comparison) contents(path string, old, now side) error {
	same, err := c.equal(old, now)
	if err != nil {
		return unreadable(path, err)
	}
	if same {
		if old.mode != now.mode {
			c.changes = append(c.changes, change{path, version{mode: old.mode}, version{mode: now.mode}})
		}
		return nil
	}
	if old.size > c.bytesLeft || now.size > c.bytesLeft-old.size {
		return refuse("the changed files hold more than %d MiB, too much for a patch: remove large files from the copy, such as %s",
			maxChanged>>20, path)
	}
	c.bytesLeft -= old.size + now.size
	before, err := old.read()
	if err != nil {
		return unreadable(path, err)
	}
	after, err := now.read()
	if err != nil {
		return unreadable(path, err)
	}
	switch {
	case before == after: // it was changed back meanwhile
	case before.mode != 0 && after.mode != 0 && (before.mode == linkMode) != (after.mode == linkMode):
		c.changes = append(c.changes, change{path: path, before: before}, change{path: path, after: after})
	default:
		c.changes = append(c.changes, change{path, before, after})
	}
	return nil
}
