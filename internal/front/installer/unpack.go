package installer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/basisd/basisd/internal/process/git"
)

// unpack writes the package's files into an empty folder, exactly as git stores them, so that their hash is the same on every machine.
func (r *remote) unpack(ctx context.Context, commit, dir string) error {
	tree := commit + ":" + r.Path
	if kind, _ := r.repo.Run(ctx, "cat-file", "-t", tree); kind != "tree\n" && ctx.Err() == nil {
		return fmt.Errorf("%s has no folder %q at %.10s", r.Git, r.Path, commit)
	}
	var objects []git.Object
	var size int64
	err := r.repo.List(ctx, tree, func(o git.Object) error {
		const advice = "name a folder of the repository with --path, and give large programs as downloads"
		switch objects, size = append(objects, o), size+o.Size; {
		case size > maxBytes || size < 0:
			return fmt.Errorf("its files are past the limit of %d MiB: %s", maxBytes>>20, advice)
		case len(objects) > maxFiles:
			return fmt.Errorf("it is past the limit of %d files and folders: %s", maxFiles, advice)
		case !fs.ValidPath(o.Path) || o.Path == "." || strings.EqualFold(path.Base(o.Path), ".git"):
			return fmt.Errorf("the path %.200q leaves the package, or is git's own", o.Path)
		case o.Mode.Type() == fs.ModeIrregular:
			return fmt.Errorf("%.200q is a submodule, which a package cannot have: commit its files, or choose a folder without it", o.Path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := r.repo.Read(ctx, objects, folder{root}); err != nil {
		return err
	}
	for _, o := range objects { // only now, since one link may lead through another
		if o.Mode.Type() != fs.ModeSymlink {
			continue
		}
		if _, err := root.Stat(o.Path); err != nil {
			target, _ := root.Readlink(o.Path)
			return fmt.Errorf("the link %.200q leads to %.200q, which is not in the package: commit the file itself", o.Path, target)
		}
	}
	return nil
}

// folder is a [git.Sink] that nothing can lead out of, and in which no entry takes another's place.
type folder struct{ *os.Root }

func (f folder) Folder(path string, mode fs.FileMode) error { return f.Mkdir(path, mode) }
func (f folder) Link(path, target string) error             { return f.Symlink(target, path) }

func (f folder) File(path string, mode fs.FileMode, _ int64, content io.Reader) error {
	file, err := f.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
