package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/store/database"
)

const (
	scratchFolders = "tenants/*/sessions/*/scratch" // caches, which are made again
	sessionFiles   = "tenants/*/{work,sessions}/*/**"
	maxDepth       = 256 // each level holds a descriptor
)

// packer walks folders that programs may be changing. Each folder is a root of its own,
// so an entry that becomes a link while we look at it cannot lead even to a neighbour.
type packer struct {
	archive *tar.Writer
	warn    func(path, why string)
	tenants []string            // that the stored database knows
	stored  map[identity]string // the first name of each file that has several
}

// addEntries adds what is in dir, whose path within the data folder is at.
func (p packer) addEntries(ctx context.Context, dir *os.Root, at string) error {
	f, err := dir.Open(".")
	if err != nil {
		return p.unreadable(at, err)
	}
	names, err := f.Readdirnames(0)
	if err = errors.Join(err, f.Close()); err != nil {
		return p.unreadable(at, err)
	}
	slices.Sort(names)
	for _, name := range names {
		if at == "tenants" && !slices.Contains(p.tenants, name) { // its folder would keep a restored server from starting
			p.warn(path.Join(at, name), "left out: there was no such tenant when the backup began")
			continue
		}
		name = path.Join(at, name)
		if at == "" && (name == database.Name || neverStored(name)) || doublestar.MatchUnvalidated(scratchFolders, name) {
			continue
		}
		if err := p.add(ctx, dir, name); err != nil {
			return err
		}
	}
	return nil
}

// add adds the entry of dir whose path within the data folder is name.
func (p packer) add(ctx context.Context, dir *os.Root, name string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	info, err := dir.Lstat(path.Base(name))
	switch {
	case err != nil:
		return p.unreadable(name, err)
	case info.Mode().IsRegular():
		return p.addFile(ctx, dir, name, info)
	case info.Mode().Type() == fs.ModeSymlink:
		return p.addLink(dir, name, info)
	case !info.IsDir():
		p.warn(name, "left out: it is a pipe, a socket or a device")
	case strings.Count(name, "/") >= maxDepth:
		p.warn(name, fmt.Sprintf("left out: it is over %d folders deep", maxDepth))
	default:
		return p.addFolder(ctx, dir, name, info)
	}
	return nil
}

// unreadable decides whether a failure to read ends the backup. What one session does to its files must not.
func (p packer) unreadable(name string, err error) error {
	contested := errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.EWOULDBLOCK) // it is now a socket; a program has a lease on it
	switch {
	case errors.Is(err, fs.ErrNotExist): // deleted since it was listed
	case doublestar.MatchUnvalidated(sessionFiles, name) && (contested || !folders.Unanswered(err)):
		p.warn(name, "left out: "+err.Error())
	default:
		return fmt.Errorf("read %s in the data folder: %w", name, err)
	}
	return nil
}

func header(kind byte, name string, info fs.FileInfo) *tar.Header {
	return &tar.Header{
		Typeflag: kind, Name: top + "/" + name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX,
	}
}

// permit gives the owner of an entry the permissions that it lacks, until undo is called.
func permit(dir *os.Root, info fs.FileInfo, needed fs.FileMode) (undo func()) {
	if info.Mode()&needed == needed || os.Geteuid() == 0 || dir.Chmod(info.Name(), info.Mode()|needed) != nil {
		return func() {}
	}
	return func() { _ = dir.Chmod(info.Name(), info.Mode()) }
}

func (p packer) addFolder(ctx context.Context, dir *os.Root, name string, info fs.FileInfo) error {
	defer permit(dir, info, 0o500)()
	inner, err := dir.OpenRoot(info.Name() + "/.") // without the dot, a pipe that has taken its place would be opened, and block
	if err != nil {
		return p.unreadable(name, err)
	}
	defer inner.Close()
	if err := p.archive.WriteHeader(header(tar.TypeDir, name, info)); err != nil {
		return err
	}
	return p.addEntries(ctx, inner, name)
}

func (p packer) addLink(dir *os.Root, name string, info fs.FileInfo) (err error) {
	h := header(tar.TypeSymlink, name, info)
	if h.Linkname, err = dir.Readlink(info.Name()); err != nil {
		return p.unreadable(name, err)
	}
	if !doublestar.MatchUnvalidated(sessionFiles, name) {
		p.warn(name, "stored as a link: back up what it leads to yourself")
	}
	return p.archive.WriteHeader(h)
}

func (p packer) addFile(ctx context.Context, dir *os.Root, name string, info fs.FileInfo) error {
	undo := permit(dir, info, 0o400)
	f, err := dir.OpenFile(info.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if undo(); err != nil {
		return p.unreadable(name, err)
	}
	defer f.Close()
	opened, err := f.Stat()
	if err == nil && !opened.Mode().IsRegular() {
		err = errors.New("it is no longer a file")
	}
	if err != nil {
		return p.unreadable(name, err)
	}
	h := header(tar.TypeReg, name, opened)
	if first := p.firstName(name, opened); first != name {
		h.Typeflag, h.Linkname = tar.TypeLink, top+"/"+first
		return p.archive.WriteHeader(h)
	}
	return p.addContent(ctx, h, name, f, opened.Size())
}

func (p packer) addContent(ctx context.Context, h *tar.Header, name string, f *os.File, size int64) error {
	parts, sparse := extents(f, size)
	if sparse {
		h.PAXRecords = map[string]string{sparseSize: strconv.FormatInt(size, 10)}
		h.Size = int64(binary.Size(parts))
	}
	for _, part := range parts {
		h.Size += part.Length
	}
	if err := p.archive.WriteHeader(h); err != nil {
		return err
	}
	shrank := false
	for _, part := range parts {
		if sparse {
			if err := binary.Write(p.archive, binary.BigEndian, part); err != nil {
				return err
			}
		}
		n, err := io.CopyN(p.archive, interruptible{ctx, io.NewSectionReader(f, part.Offset, part.Length)}, part.Length)
		if errors.Is(err, io.EOF) { // the header has promised more
			shrank = true
			_, err = io.CopyN(p.archive, interruptible{ctx, zeros{}}, part.Length-n)
		}
		if err != nil {
			return err
		}
	}
	if shrank {
		p.warn(name, "it shrank while it was read, so its end is stored as zeros")
	}
	return nil
}

// identity is more than an inode's number, which another file may get while we walk.
type identity struct {
	session        string
	inode          uint64
	size, modified int64
}

// firstName returns the name under which a file's content is stored. Only within one session do names share it.
func (p packer) firstName(name string, info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	if stat.Nlink < 2 || !doublestar.MatchUnvalidated(sessionFiles, name) {
		return name
	}
	id := identity{path.Join(strings.Split(name, "/")[:4]...), stat.Ino, info.Size(), info.ModTime().UnixNano()}
	p.stored[id] = cmp.Or(p.stored[id], name)
	return p.stored[id]
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// interruptible is a reader that fails once its context has ended.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.from.Read(p)
}
