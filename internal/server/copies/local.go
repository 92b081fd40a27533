package copies

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
)

// local copies a folder of this machine.
type local struct {
	out   *sink
	top   string
	never []fs.FileInfo // by identity, since a folder can have many names

	ignores
	inBuild bool    // the walk is below a folder with a built name
	spare   Options // the room that is left for such folders
}

// builtShare is the part of the caps that folders with a built name may take together: one in so many.
const builtShare = 5

// copyFolder also leaves out the folders being made, which may be inside the source.
func copyFolder(out *sink, s Spec, made []string) error {
	l := local{out: out, top: s.source, spare: Options{MaxBytes: out.MaxBytes / builtShare, MaxFiles: out.MaxFiles / builtShare}}
	for _, dir := range slices.Concat(out.Never, made) {
		if info, err := os.Stat(dir); err == nil {
			l.never = append(l.never, info)
		} else if folders.Unanswered(err) {
			return err
		}
	}
	top, dir, err := openSource(s)
	if err != nil {
		return err
	}
	defer top.Close()
	root, err := rootAt(top, dir)
	if err != nil {
		return unreadable(s.Name, err)
	}
	defer root.Close()
	l.ignores = ignoresOf(root)
	for ; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil {
			return unreadable(dir, err)
		} else if l.forbidden(info) {
			return refuse("%s is or is inside one of basisd's own folders, which are never copied: choose another", s.Name)
		}
		if dir == "/" {
			return l.walk(top, "")
		}
	}
}

// rootAt opens a folder again by its path, which must still lead to it.
func rootAt(d *folder, dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir + "/.") // without the dot it would wait on a FIFO
	if err != nil {
		return nil, err
	}
	was, _ := d.Stat()
	if is, _ := root.Stat("."); !os.SameFile(was, is) {
		return nil, errors.Join(errChanged, root.Close())
	}
	return root, nil
}

// openSource returns a spec's folder, and its path with no link in it.
func openSource(s Spec) (*folder, string, error) {
	if s.confined {
		top, err := openConfined(s)
		if err != nil {
			return nil, "", unreadable(s.Name, err)
		}
		return top, s.source, nil
	}
	dir, _, ok := resolve(s.source)
	if !ok {
		if _, err := os.Stat(s.source); errors.Is(err, fs.ErrPermission) {
			return nil, "", unreadable(s.Name, err)
		}
		return nil, "", refuse("there is no folder at %s: give demo:NAME, a folder or a git URL", s.Name)
	}
	top, err := openFolder(dir)
	if err != nil {
		return nil, "", unreadable(s.Name, err)
	}
	return top, dir, nil
}

// openConfined goes down from the root that Within saw. The way had no link in it then, so none is followed now.
func openConfined(s Spec) (*folder, error) {
	d, err := openFolder(s.root)
	if err == nil {
		if info, err := d.Stat(); err != nil || !os.SameFile(info, s.rootInfo) {
			_ = d.Close()
			return nil, errChanged
		}
	}
	for name := range strings.SplitSeq(strings.TrimPrefix(s.source, s.root), "/") {
		if above := d; err == nil && name != "" {
			d, err = above.folder(name)
			_ = above.Close()
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errChanged
	}
	return d, err
}

func (l *local) forbidden(info fs.FileInfo) bool {
	return slices.ContainsFunc(l.never, func(never fs.FileInfo) bool { return os.SameFile(never, info) })
}

func (l *local) walk(d *folder, prefix string) error {
	limit := 2*min(l.out.MaxFiles, 1<<29) + maxSkipped // files, folders and what is skipped
	names, err := d.names(limit)
	if err != nil {
		return l.failed(prefix, err)
	}
	if len(names) > limit {
		return l.out.tooMany("files")
	}
	for _, name := range names {
		if err := l.entry(d, name, prefix+name); err != nil {
			return err
		}
	}
	return nil
}

func (l *local) entry(d *folder, name, path string) error {
	switch f, err := d.form(name); {
	case err != nil:
		return l.failed(path, err)
	case f == special || gitsOwn(name, f) || f == isFolder && installed(name),
		(l.inBuild || f == isFolder && built(name)) && l.ignored(l.out.ctx, path, f):
		l.out.skip(path)
		return nil
	case f == isFolder && built(name) && !l.inBuild:
		return l.builtFolder(d, name, path)
	case f == isFolder:
		return l.folder(d, name, path)
	case f == isLink:
		target, err := d.link(name)
		if err != nil {
			return l.failed(path, err)
		}
		return l.out.Link(path, target)
	}
	file, info, err := d.file(name)
	if err != nil {
		return l.failed(path, err)
	}
	defer file.Close()
	return l.out.File(path, info.Mode(), info.Size(), file)
}

// builtFolder copies a folder that may hold source, unless a trial that writes nothing finds it as large as a build's output.
func (l *local) builtFolder(d *folder, name, path string) error {
	l.inBuild = true
	defer func() { l.inBuild = false }()
	trial := *l
	trial.out = newSink(l.out.ctx, l.out.name, l.spare, nil)
	err := cmp.Or(trial.folder(d, name, path), trial.out.close())
	if _, refused := errors.AsType[*Refusal](err); refused {
		l.out.skip(path)
		return nil
	} else if err != nil {
		return err
	}
	l.spare.MaxBytes -= trial.out.Bytes
	l.spare.MaxFiles -= trial.out.Files
	return l.folder(d, name, path)
}

func (l *local) folder(d *folder, name, path string) error {
	sub, err := d.folder(name)
	if err != nil {
		return l.failed(path, err)
	}
	defer sub.Close()
	info, err := sub.Stat()
	if err != nil {
		return l.failed(path, err)
	}
	if l.forbidden(info) {
		l.out.skip(path)
		return nil
	}
	if err := l.out.Folder(path, info.Mode()); err != nil {
		return err
	}
	return l.walk(sub, path+"/")
}

// failed passes over an entry that has gone since it was listed, such as an editor's temporary file.
func (l *local) failed(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return unreadable(filepath.Join(l.top, path), err)
}
