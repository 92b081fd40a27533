package packages

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/basisd/basisd/internal/config/stamp"
)

// An index has this heading, and then a line for each file: `"PATH" KIND SHA256`. A package's
// hash is that of its index, and locks have such hashes in them, so this form must never change.
const heading = "basisd files 1\n"

// tree is a folder in the store, which holds files/ and their index.
type tree struct {
	home string
	hash string // of the index; empty for a plugin that was built here, of which nobody else knows one

	checked atomic.Pointer[stamp.Set] // the files, when they were last found whole
}

func (t *tree) files() string     { return filepath.Join(t.home, "files") }
func (t *tree) indexFile() string { return filepath.Join(t.home, "index") }

// changedError is a file in the store that is not as it was installed.
type changedError string

func (e changedError) Error() string { return string(e) + " has changed since it was installed" }

func hashOf(index []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(index)) }

func (t *tree) readIndex() (index, error) {
	text, err := os.ReadFile(t.indexFile())
	if err == nil && t.hash != "" && hashOf(text) != t.hash {
		err = changedError("its list of files")
	}
	return index(text), err
}

// check holds every file to the index. It reads them again only once one has been touched.
func (t *tree) check() error {
	if stamps := t.checked.Load(); stamps != nil && stamps.Holds() {
		return nil
	}
	stamps := stamp.Take(t.indexFile())
	x, err := t.readIndex()
	if err == nil {
		err = x.verify(t.files(), ".", func(path string) { stamps[path] = stamp.Take(path)[path] })
	}
	if err == nil {
		t.checked.Store(&stamps)
	}
	return err
}

// index is the text of one.
type index string

// under returns the lines of a file, or of all that a folder holds.
func (x index) under(name string) (lines []string) {
	prefix := strings.TrimSuffix(strconv.QuoteToASCII(name), `"`)
	if name == "." {
		prefix = `"`
	}
	start := strings.Index(string(x), "\n"+prefix)
	if start < 0 {
		return nil
	}
	for line := range strings.Lines(string(x[start+1:])) {
		if rest, ok := strings.CutPrefix(line, prefix); !ok {
			break // the lines are in order
		} else if name == "." || strings.IndexAny(rest, `/"`) == 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func pathOf(line string) string {
	quoted, _ := strconv.QuotedPrefix(line)
	path, _ := strconv.Unquote(quoted)
	return path
}

// verify compares a file or a folder in dir with the index. see is told of each path before it is read.
func (x index) verify(dir, name string, see func(path string)) error {
	want := x.under(name)
	if name != "." && slices.ContainsFunc(want, func(line string) bool { return strings.Contains(line, `" link `) }) {
		return x.verify(dir, ".", see) // it may lead to any of them
	}
	got, err := describe(dir, name, see)
	if errors.Is(err, fs.ErrNotExist) {
		return changedError(name)
	} else if err != nil {
		return err
	}
	if changed := difference(want, got); len(changed) > 0 {
		return changedError(changed[0])
	}
	return nil
}

// difference returns the paths whose lines are not the same in both.
func difference(a, b []string) (paths []string) {
	if slices.Equal(a, b) {
		return nil
	}
	count := map[string]int{}
	for _, line := range slices.Concat(a, b) {
		count[line]++
	}
	for line, n := range count {
		if n == 1 {
			paths = append(paths, pathOf(line))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// describe returns the index's lines for a file or a folder in dir, as it is now.
func describe(dir, name string, see func(path string)) (lines []string, _ error) {
	// Not Walk, which lists a folder before it visits it.
	err := filepath.WalkDir(filepath.Join(dir, name), func(path string, entry fs.DirEntry, err error) error {
		if see(path); err != nil || entry.IsDir() {
			return err
		}
		kind, sum, err := identify(path)
		lines = append(lines, fmt.Sprintf("%+q %s %x\n", strings.TrimPrefix(path, dir+"/"), kind, sum))
		return err
	})
	return lines, err
}

func identify(path string) (kind string, sum []byte, _ error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", nil, err
	}
	var content io.Reader = new(bytes.Buffer)
	switch mode := info.Mode(); {
	case mode.Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if kind, content = "link", strings.NewReader(target); err != nil {
			return "", nil, err
		}
	case mode.IsRegular():
		f, err := os.Open(path)
		if err != nil {
			return "", nil, err
		}
		defer f.Close()
		if kind, content = "file", f; mode&0o100 != 0 {
			kind = "program"
		}
	default: // opening a pipe would keep us waiting
		kind = "special"
	}
	h := sha256.New()
	_, err = io.Copy(h, io.LimitReader(content, max(info.Size(), 0)+1)) // the limit sizes the buffer
	return kind, h.Sum(nil), err
}
