package copies

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/process/git"
)

// cloneTime bounds a whole clone. Tests shorten it.
var cloneTime = 60 * time.Second

const fetched = "refs/basis/copy"

// clone fetches one commit into a bare repository at dir, copies its files out, and removes dir.
func clone(ctx context.Context, out *sink, s Spec, dir string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, cloneTime,
		refuse("cloning %s took more than %g s: check the URL, or clone it yourself and give the folder", s.Name, cloneTime.Seconds()))
	defer cancel()
	program, err := gitCommand(s, dir, out.MaxBytes)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	repo := git.Repo{Dir: dir, Program: program}
	if err := repo.Init(ctx); err != nil {
		return err
	}
	allowance := 1<<20 + 256*int64(out.MaxFiles) // a pack also holds the names of the files, and an index
	fits := func(size int64) bool { return size-allowance <= out.MaxBytes }
	// Unlike clone, fetch takes a commit id as well as a name.
	if err = repo.Fetch(ctx, fits, "--depth=1", "--", s.source, cmp.Or(s.Ref, "HEAD")+":"+fetched); err == nil {
		err = unpack(ctx, out, repo)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), explainClone(out, err))
	}
	return Remove(dir)
}

// unpack copies the fetched commit, once its listing has been held to the caps.
func unpack(ctx context.Context, out *sink, repo git.Repo) error {
	l := listing{out: out}
	if err := repo.List(ctx, fetched, l.add); err != nil {
		return err
	}
	return repo.Read(ctx, l.objects, out)
}

// listing is those of a commit's entries that are to be copied.
type listing struct {
	out            *sink
	objects        []git.Object
	size           int64
	files, folders int
	skipped        string // the folder being passed over, and a slash
}

var forms = map[fs.FileMode]form{0: isFile, fs.ModeDir: isFolder, fs.ModeSymlink: isLink, fs.ModeIrregular: special}

func (l *listing) add(o git.Object) error {
	shape := forms[o.Mode.Type()]
	if shape == isFolder {
		l.folders++
	} else {
		l.files++
	}
	switch l.size += o.Size; {
	case len(o.Path) > maxPath:
		return refuse("%s has a path over %d bytes long", l.out.name, maxPath)
	case l.size > l.out.MaxBytes || l.size < 0:
		return l.out.tooLarge()
	case l.files > l.out.MaxFiles:
		return l.out.tooMany("files")
	case l.folders > l.out.MaxFiles:
		return l.out.tooMany("folders")
	case l.skipped != "" && strings.HasPrefix(o.Path, l.skipped):
	case shape == special || gitsOwn(path.Base(o.Path), shape):
		l.out.skip(o.Path)
		l.skipped = o.Path + "/"
	default:
		l.objects = append(l.objects, o)
	}
	return nil
}

func explainClone(out *sink, err error) error {
	failed, ok := errors.AsType[*git.Error](err)
	hint := "check the URL and the ref"
	switch {
	case errors.Is(err, git.ErrTooLarge), ok && strings.Contains(failed.Words, "attempting to allocate"): // GIT_ALLOC_LIMIT
		return out.tooLarge()
	case errors.Is(err, git.ErrDamaged):
		return refuse("in %s, %v", out.name, err)
	case !ok:
		return err
	case strings.Contains(failed.Words, "terminal prompts disabled"), strings.Contains(failed.Words, "Authentication failed"):
		hint = "check the URL, and for a private repository write https://USER:TOKEN@HOST/PATH"
	case strings.Contains(failed.Words, "returned error: 30"):
		hint = "the server redirects, so give the URL that it leads to"
	}
	return refuse("cannot clone %s: %s (%v)", out.name, hint, err)
}
