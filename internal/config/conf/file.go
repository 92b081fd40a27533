// Package conf reads basisd's JSON and YAML files into one tree that knows
// its lines, so that every problem in a file is reported at once, where it is.
package conf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/basisd/basisd/internal/text/spell"
)

// maxSize is the size limit of a file, in bytes.
const maxSize = 4 << 20

// Scope says whose file it is.
type Scope int

// The scopes. Supplied entries come from an embedder's code and have no file.
const (
	Supplied Scope = iota
	Workspace
	Global
	System
)

// Origin is where an entry was declared.
type Origin struct {
	Scope Scope
	File  string
	Line  int
}

func (o Origin) String() string {
	switch {
	case o.File == "":
		return "supplied"
	case o.Line == 0:
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// Problem is one fault in a file.
type Problem struct {
	Origin
	Message string
}

// File is one configuration file, and what was found wrong with it so far.
type File struct {
	Path     string // empty if there is no such file
	Scope    Scope
	Text     []byte // as UTF-8
	Root     *Node  // nil if the file is missing, empty or unreadable
	Problems []Problem
	Warnings []Problem // what does not keep it from being used
}

// Extensions are the spellings of one of our own files.
var Extensions = []string{".json", ".yaml", ".yml"}

// Spellings returns the paths that one of our own files may have.
func Spellings(dir, name string) (paths []string) {
	for _, extension := range Extensions {
		paths = append(paths, filepath.Join(dir, name+extension))
	}
	return paths
}

// Meant returns the spelling of one of names that a file was probably meant to have, which may be the one that it has, or "".
func Meant(file string, names ...string) string {
	stem, rest, _ := strings.Cut(file, ".")
	meant, extension := spell.Closest(stem, names), "."+strings.TrimSuffix(strings.ToLower(rest), ".txt")
	if stem == "policy" || stem == "rules" {
		meant = "hooks"
	}
	if meant == "" || !slices.Contains(Extensions, extension) || file == "package.json" { // npm's, beside a plugin in JavaScript
		return ""
	}
	return meant + extension
}

// Find reads the file in dir that is called name plus one of the Extensions.
func Find(dir, name string, scope Scope) *File {
	found := &File{Scope: scope}
	if link, target := danglingLink(dir); link != "" {
		found.Path = filepath.Join(dir, name)
		found.problem(0, "cannot be read: %s is a link to %s, which is not there", link, target)
		return found
	}
	for _, ext := range Extensions {
		f := Read(filepath.Join(dir, name+ext), scope)
		switch {
		case f.Path == "":
		case len(f.Problems) > 0 && f.Problems[0].File != f.Path: // the folder's, so no spelling can be seen
			return f
		case found.Path == "":
			found = f
		default:
			found.problem(0, "%s is also here, and only one can be read: merge them and delete the other", name+ext)
		}
	}
	return found
}

// danglingLink finds the link, at or above dir, that makes dir seem to be missing.
func danglingLink(dir string) (link, target string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		if target, err := os.Readlink(dir); err == nil {
			return dir, target
		}
	}
	return "", ""
}

// Read reads the file at path, as JSON if its name ends in .json and as YAML otherwise.
func Read(path string, scope Scope) *File {
	f := &File{Path: path, Scope: scope}
	// A link that leads nowhere is a broken file, not a missing one: it may have held a guard.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return &File{Scope: scope}
	} else if errors.Is(err, fs.ErrPermission) {
		const message = "this folder cannot be read: permission denied. Its owner can open it with `chmod a+rx`"
		f.Problems = []Problem{{Origin{Scope: scope, File: filepath.Dir(path)}, message}}
		return f
	}
	data, err := ReadText(path)
	if err != nil {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		}
		f.problem(0, "cannot be read: %v", err)
		return f
	}
	f.parse(data)
	return f
}

// Parse is Read for text that is at hand.
func Parse(path string, scope Scope, data []byte) *File {
	f := &File{Path: path, Scope: scope}
	f.parse(data)
	return f
}

func (f *File) parse(data []byte) {
	f.Text = data
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			f.problem(i+1, "this line is not UTF-8 text: save the file as UTF-8")
			return
		}
	}
	if strings.HasSuffix(f.Path, ".json") {
		f.Root = f.parseJSON(data)
	} else {
		f.Root = f.parseYAML(data)
	}
}

// ReadText reads a regular file of up to maxSize, and decodes it by its byte order mark.
func ReadText(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO must not wait
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSize))
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

func (f *File) problem(line int, format string, args ...any) {
	f.Problems = append(f.Problems, Problem{Origin{f.Scope, f.Path, line}, fmt.Sprintf(format, args...)})
}

// Section checks the frame of a file of entries, and returns the value under key and the file's pass_env.
func (f *File) Section(key string) (section *Node, passEnv []string) {
	top := f.Frame(key, "pass_env")
	return top.Get(key), top.Get("pass_env").Patterns()
}

// Frame checks what our formats share, and that there are no other keys but these. It returns the top object, or nil.
func (f *File) Frame(keys ...string) *Node {
	top := f.Root.Object(slices.Concat([]string{"schema"}, keys, []string{"$schema"})...)
	if top == nil {
		return nil
	}
	if version := top.Get("schema"); version == nil {
		top.Errorf(`"schema" is missing: add "schema": 1`)
	} else if number, _ := strconv.ParseFloat(version.Text(), 64); number != 1 {
		version.Errorf("%.32s is not a version that this basisd reads: use 1", version.Text())
		return nil
	}
	return top
}
