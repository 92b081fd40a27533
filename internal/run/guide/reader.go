package guide

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/text/plain"
)

// The limits, which docs/context.md lists.
const (
	maxFile        = 256 << 10 // bytes
	maxTotal       = 16 << 20  // bytes, of all files
	maxEntries     = 500       // of skills, of templates and of memories
	maxListed      = 5000      // files and folders under one place
	maxDepth       = 16        // folders, under one place
	maxName        = 128       // characters
	maxDescription = 1024      // characters
	maxTyped       = 1 << 20   // bytes, of arguments
	maxPlaces      = 100       // for arguments, in one body
)

// reader is a Guide in the making.
type reader struct {
	*Guide
	within    string
	seen      map[string]bool // real paths, of the kind of file being read
	bytesLeft int64
}

func (r *reader) problem(path string, line int, format string, args ...any) {
	origin := conf.Origin{Scope: conf.Global, File: path, Line: line}
	if folders.Holds(r.within, path) {
		origin.Scope = conf.Workspace
	}
	r.Problems = append(r.Problems, conf.Problem{Origin: origin, Message: "skipped: " + fmt.Sprintf(format, args...)})
}

func (r *reader) unreadable(path string, err error) {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	r.problem(path, 0, "%v", err)
}

// exists stamps path and reports whether anything is there, be it a broken link.
func (r *reader) exists(path string) bool {
	if _, stamped := r.Stamps[path]; !stamped {
		maps.Copy(r.Stamps, stamp.Take(path))
	}
	_, err := os.Lstat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// open returns nil if path was reached before, or has a problem.
func (r *reader) open(path string) *os.File {
	target, err := r.resolve(path)
	if err != nil {
		r.unreadable(path, err)
		return nil
	}
	if r.seen[target] {
		return nil
	}
	r.seen[target] = true
	file, err := os.OpenFile(target, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0) // opening a FIFO must not wait
	if err != nil {
		r.unreadable(path, err)
	}
	return file
}

// resolve follows the links in path, as far as Places.Within allows.
func (r *reader) resolve(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	bound := r.within
	if !folders.Holds(bound, path) {
		bound = filepath.Dir(path)
	}
	switch resolved, _ := filepath.EvalSymlinks(bound); {
	case folders.Holds(bound, r.within) && (err != nil || !folders.Holds(resolved, target)):
		// One answer, which tells nothing of what is out there.
		const format = "a link leads it out of %s: put a copy here, or link to it from your config folder. It may also lead nowhere"
		return "", fmt.Errorf(format, bound)
	case errors.Is(err, fs.ErrPermission):
		return "", err
	case err != nil:
		return "", errors.New("it is a link that leads nowhere: repair or remove it")
	case !folders.Holds(bound, r.within):
		return target, nil
	}
	// What the user adds to a clone, such as .env, would reach the model with no hook asked.
	if info, err := os.Stat(target); err == nil && !info.IsDir() && filepath.Base(target) != filepath.Base(path) && !isMarkdown(target) {
		return "", fmt.Errorf("it is a link to %s, which is not a .md file: put the text here, and link to it from there",
			plain.Line(filepath.Base(target)))
	}
	return target, nil
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

// text returns a file as UTF-8 with plain line ends, unless it is not to be used.
func (r *reader) text(path string) (text string, read bool) {
	file := r.open(path)
	if file == nil {
		return "", false
	}
	defer file.Close()
	data, err := r.decode(file)
	if err != nil {
		r.unreadable(path, err)
		return "", false
	}
	text = lineEnds.Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			r.problem(path, i+1, "this line is not UTF-8 text: save the file as UTF-8")
			return "", false
		}
	}
	return text, true
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (r *reader) decode(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is larger than the limit of %d KiB: move the detail to files that it names", maxFile>>10)
	case info.Size() > r.bytesLeft:
		return nil, fmt.Errorf("it is past the limit of %d MiB for all agent files together: remove some", maxTotal>>20)
	}
	r.bytesLeft -= info.Size()
	return io.ReadAll(transform.NewReader(io.LimitReader(file, info.Size()), unicode.BOMOverride(transform.Nop)))
}
