// Package tasks reads the files of make, npm, just and Task, and declares their tasks as tools. It runs nothing.
package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
)

// List is what a file offers.
type List struct {
	Notes []string // what was left out or renamed, and why

	root, dir, name string   // the workspace, and the file's folder and name
	runner          []string // the command, up to a task's name
	tasks           []task
	files           []string // read so far
}

type task struct {
	name, description string
	params            []param
}

var formats = []struct {
	names *regexp.Regexp
	read  func(l *List, text string) error
}{
	{regexp.MustCompile(`^package\.json$`), readPackageJSON},
	{regexp.MustCompile(`(?i)^(gnu)?makefile(\.|$)|\.(mk|mak|make|makefile)$`), readMakefile},
	{regexp.MustCompile(`(?i)^justfile(\.|$)|\.just(file)?$`), readJustfile},
	{regexp.MustCompile(`(?i)taskfile.*\.ya?ml$`), readTaskfile},
}

// ErrFormat is for a file whose name is that of no known format.
var ErrFormat = errors.New("its name does not say what it is: give a Makefile, a package.json, a justfile or a Taskfile.yml")

// Read reads a file in the workspace whose canonical path is root.
func Read(root, path string) (*List, error) {
	for _, format := range formats {
		if !format.names.MatchString(filepath.Base(path)) {
			continue
		}
		dir, err := folders.Canonical(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		l := &List{root: root, dir: dir, name: filepath.Base(path)}
		text, err := l.open(filepath.Join(dir, l.name))
		if err != nil {
			return nil, err
		}
		return l, format.read(l, text)
	}
	return nil, ErrFormat
}

// maxFiles ends a circle of includes.
const maxFiles = 200

// open returns a file's text, with plain line ends.
func (l *List) open(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("there is no such file")
	case err != nil:
		return "", err
	case !folders.Holds(l.root, target):
		return "", fmt.Errorf("it is outside the workspace, %s", l.root)
	case len(l.files) == maxFiles:
		return "", fmt.Errorf("%d files have been read already", maxFiles)
	}
	l.files = append(l.files, path)
	text, err := conf.ReadText(target)
	if slices.Contains(text, '\r') && !slices.Contains(text, '\n') {
		return "", errors.New("its lines end in carriage returns alone: save it with LF line ends")
	}
	return strings.ToValidUTF8(strings.ReplaceAll(string(text), "\r\n", "\n"), "\uFFFD"), err
}

// include reads a file that another names, or notes why it cannot.
func (l *List) include(path string, read func(text string) error) {
	text, err := l.open(path)
	if err == nil {
		err = read(text)
	}
	if err != nil {
		l.skip(strings.TrimPrefix(path, l.root+"/"), err.Error())
	}
}

func (l *List) skip(name, why string) {
	if note := fmt.Sprintf("Skipped %s: %s.", name, why); !slices.Contains(l.Notes, note) {
		l.Notes = append(l.Notes, note)
	}
}

// runWith sets the runner. It names the file with a flag, unless the runner would choose it from among the usual names.
func (l *List) runWith(program, flag string, usual ...string) {
	if l.runner = []string{program}; firstIn(l.dir, usual...) != l.name {
		l.runner = append(l.runner, flag, l.name)
	}
}

// firstIn returns the first of the names that a folder has. It lists the folder, since a look-up may ignore case.
func firstIn(dir string, names ...string) string {
	entries, _ := os.ReadDir(dir)
	for _, name := range names {
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			return name
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// from resolves a path that a file in dir names.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

var wording = regexp.MustCompile(`[\pL\pN]`)

// prose joins the lines of a comment. A ruled line ends a heading, which is about more than one task.
func prose(lines ...string) string {
	var words []string
	for _, line := range lines {
		switch text := strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(line), "#")); {
		case strings.HasPrefix(text, "!"), strings.HasPrefix(text, "@"): // an interpreter, or a section of "make help"
		case wording.MatchString(text):
			words = append(words, strings.Fields(text)...)
		case len(strings.TrimSpace(line)) > 3:
			words = nil
		}
	}
	return strings.Join(words, " ")
}

// isPrivate reports a name that, by custom, is not for people to call.
func isPrivate(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// add lists a task. Of two with one name, as in the branches of a condition, the first stays.
func (l *List) add(t task) {
	if i := slices.IndexFunc(l.tasks, func(other task) bool { return other.name == t.name }); i >= 0 {
		l.tasks[i].description = cmp.Or(l.tasks[i].description, t.description)
	} else {
		l.tasks = append(l.tasks, t)
	}
}

const asksFirst = "it asks before it runs, and a tool has no terminal"
