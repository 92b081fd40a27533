package copies

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
	"golang.org/x/sys/unix"
)

// object is an entry of a fetched commit.
type object struct {
	form form
	mode fs.FileMode
	id   string
	size int64
	path string
}

// unpack copies the fetched commit. Its listing is held to the caps first, so a
// small pack that names one file or folder a million times writes nothing.
func unpack(ctx context.Context, out *sink, git child.Command) error {
	var objects []object
	err := stream(ctx, out, withArgs(git, "ls-tree", "-r", "-t", "-l", "-z", fetched), func(_ io.Writer, r *bufio.Reader) (err error) {
		objects, err = list(out, r)
		return err
	})
	if err != nil {
		return err
	}
	return stream(ctx, out, withArgs(git, "cat-file", "--batch"), func(w io.Writer, r *bufio.Reader) error {
		for _, o := range objects {
			if err := copyObject(out, o, w, r); err != nil {
				return err
			}
		}
		return nil
	})
}

// stream talks to git. If talk meets the end of git's output too soon, git's own words explain why.
func stream(ctx context.Context, out *sink, git child.Command, talk func(io.Writer, *bufio.Reader) error) error {
	p, err := child.StartService(git, io.Discard)
	if err != nil {
		return err
	}
	defer p.Close()
	defer context.AfterFunc(ctx, p.Stop)()
	if err = talk(p.Stdin, bufio.NewReaderSize(p.Output, 64<<10)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	_ = p.Stdin.Close()
	if <-p.Logged(); p.ExitCode() != 0 || err != nil {
		return gitFailed(out, git, p.Ending(), []byte(p.Said()))
	}
	return nil
}

func list(out *sink, r *bufio.Reader) (objects []object, _ error) {
	var size int64
	var files, folders int
	skipped := "\x00" // the folder being passed over
	for {
		line, err := r.ReadSlice(0)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		o, ok := parseObject(line)
		if err != nil || !ok || len(o.path) > maxPath {
			return nil, refuse("%s has an entry that is damaged, or a path over %d bytes long", out.name, maxPath)
		}
		if o.form == isFolder {
			folders++
		} else {
			files++
		}
		switch size += o.size; {
		case size > out.MaxBytes || size < 0:
			return nil, out.tooLarge()
		case files > out.MaxFiles:
			return nil, out.tooMany("files")
		case folders > out.MaxFiles:
			return nil, out.tooMany("folders")
		case strings.HasPrefix(o.path, skipped):
		case o.form == special || gitsOwn(path.Base(o.path), o.form):
			out.skip(o.path)
			skipped = o.path + "/"
		default:
			objects = append(objects, o)
		}
	}
}

// parseObject reads "MODE TYPE ID SIZE\tPATH\0".
func parseObject(line []byte) (object, bool) {
	head, name, _ := bytes.Cut(bytes.TrimSuffix(line, []byte{0}), []byte{'\t'})
	fields := strings.Fields(string(head))
	if len(fields) != 4 {
		return object{}, false
	}
	o := object{form: isFile, mode: 0o755, id: fields[2], path: string(name)}
	switch fields[0] {
	case "040000":
		o.form = isFolder
		return o, true
	case "160000": // a submodule
		o.form = special
		return o, true
	case "120000":
		o.form = isLink
	case "100644":
		o.mode = 0o644
	}
	var err error
	o.size, err = strconv.ParseInt(fields[3], 10, 64)
	return o, err == nil
}

func copyObject(out *sink, o object, w io.Writer, r *bufio.Reader) error {
	if o.form == isFolder {
		return out.folder(o.path, o.mode)
	}
	_, _ = fmt.Fprintln(w, o.id) // if git has gone, the read says so
	if head, err := r.ReadString('\n'); err != nil || head != fmt.Sprintf("%s blob %d\n", o.id, o.size) {
		return cmp.Or(err, refuse("%s has a damaged file, %s", out.name, o.path))
	}
	var err error
	if o.form == isFile {
		err = out.file(o.path, o.mode, o.size, io.LimitReader(r, o.size))
	} else if target, _ := io.ReadAll(io.LimitReader(r, min(o.size, unix.PathMax))); o.size == 0 || o.size >= unix.PathMax ||
		bytes.Contains(target, []byte{0}) {
		err = refuse("%s has a link that no file system can hold, %s", out.name, o.path)
	} else {
		err = out.link(o.path, string(target))
	}
	if err == nil {
		_, err = r.Discard(1) // a line break, which is missing if the content was cut short
	}
	return err
}
