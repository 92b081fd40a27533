package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/process/child"
)

// Object is an entry of a commit. Nothing about its Path has been checked.
type Object struct {
	Path string
	Mode fs.FileMode // irregular for a submodule
	Size int64

	id string
}

// ErrDamaged is a commit that git itself would not make, or that no file system could hold.
var ErrDamaged = errors.New("an entry is damaged")

// List visits a tree's entries, each folder before what is in it. It reads no file, so that a caller can
// first hold the listing to its limits: a small pack can name one file or folder a million times.
func (r Repo) List(ctx context.Context, tree string, visit func(Object) error) error {
	return r.talk(ctx, r.command("ls-tree", "-r", "-t", "-l", "-z", tree), func(_ io.Writer, out *bufio.Reader) error {
		for {
			line, err := out.ReadSlice(0)
			if errors.Is(err, io.EOF) {
				return nil
			}
			o, ok := parseObject(line)
			if err != nil || !ok {
				return ErrDamaged
			}
			if err := visit(o); err != nil {
				return err
			}
		}
	})
}

var modes = map[string]fs.FileMode{"040000": fs.ModeDir | 0o755, "160000": fs.ModeIrregular, "120000": fs.ModeSymlink, "100644": 0o644}

// parseObject reads "MODE TYPE ID SIZE\tPATH\0".
func parseObject(line []byte) (Object, bool) {
	head, name, _ := bytes.Cut(bytes.TrimSuffix(line, []byte{0}), []byte{'\t'})
	fields := strings.Fields(string(head))
	if len(fields) != 4 {
		return Object{}, false
	}
	size, err := strconv.ParseInt(fields[3], 10, 64)
	o := Object{string(name), cmp.Or(modes[fields[0]], 0o755), size, fields[2]}
	return o, err == nil || !o.hasContent()
}

func (o Object) hasContent() bool { return o.Mode.IsRegular() || o.Mode.Type() == fs.ModeSymlink }

// Sink takes the objects that are read.
type Sink interface {
	Folder(path string, mode fs.FileMode) error
	Link(path, target string) error
	File(path string, mode fs.FileMode, size int64, content io.Reader) error
}

// Read gives objects, of which none is a submodule, to a sink.
func (r Repo) Read(ctx context.Context, objects []Object, to Sink) error {
	return r.talk(ctx, r.command("cat-file", "--batch"), func(in io.Writer, out *bufio.Reader) error {
		for _, o := range objects {
			if err := readObject(o, in, out, to); err != nil {
				return err
			}
		}
		return nil
	})
}

func readObject(o Object, in io.Writer, out *bufio.Reader, to Sink) error {
	if !o.hasContent() {
		return to.Folder(o.Path, o.Mode.Perm())
	}
	_, _ = fmt.Fprintln(in, o.id) // if git has gone, the read says so
	if head, err := out.ReadString('\n'); err != nil || head != fmt.Sprintf("%s blob %d\n", o.id, o.Size) {
		return cmp.Or(err, fmt.Errorf("%w: the file %s", ErrDamaged, o.Path))
	}
	var err error
	if o.Mode.IsRegular() {
		err = to.File(o.Path, o.Mode, o.Size, io.LimitReader(out, o.Size))
	} else if target, _ := io.ReadAll(io.LimitReader(out, min(o.Size, unix.PathMax))); o.Size == 0 || o.Size >= unix.PathMax ||
		bytes.Contains(target, []byte{0}) {
		err = fmt.Errorf("%w: a link that no file system can hold, %s", ErrDamaged, o.Path)
	} else {
		err = to.Link(o.Path, string(target))
	}
	if err == nil {
		_, err = out.Discard(1) // a line break, which is missing if the content was cut short
	}
	return err
}

// talk converses with git. If with meets the end of git's output too soon, git's own words explain why.
func (r Repo) talk(ctx context.Context, c child.Command, with func(io.Writer, *bufio.Reader) error) error {
	p, err := child.StartService(c, io.Discard)
	if err != nil {
		return err
	}
	defer p.Close()
	defer context.AfterFunc(ctx, p.Stop)()
	if err = with(p.Stdin, bufio.NewReaderSize(p.Output, 64<<10)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	_ = p.Stdin.Close()
	if <-p.Logged(); p.ExitCode() != 0 || err != nil {
		return cmp.Or(context.Cause(ctx), r.failure(p.Ending(), []byte(p.Said())))
	}
	return nil
}
