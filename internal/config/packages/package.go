package packages

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
)

// Package is an entry whose files are in the store.
type Package struct {
	Entry
	own   *tree
	index index // own's
	runs  *tree // own, or what has been made of it for one plugin
}

// ErrNotInstalled is a locked package that is not in the store.
var ErrNotInstalled = errors.New("it is not installed")

// Open finds an entry's files. Each is held to the lock when it is about to be read or run.
func (s Store) Open(e Entry) (*Package, error) {
	if e.Pin.Hash == "" {
		return nil, fmt.Errorf("it is not in %s: run %s", Lock, e.Command("update "+e.Name))
	}
	t := s.tree(e.Pin.Hash)
	x, err := t.readIndex()
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNotInstalled
	}
	if err != nil {
		return nil, e.needsSync(err)
	}
	return &Package{e, t, x, t}, nil
}

func (e Entry) needsSync(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: run %s", err, e.Command("sync"))
}

// Dir returns the folder of the files.
func (p *Package) Dir() string { return p.runs.files() }

// Check holds every file to what was installed. A program of the package starts only after it has passed.
func (p *Package) Check() error {
	err := p.runs.check()
	if p.runs == p.own || !errors.Is(err, fs.ErrNotExist) {
		return p.needsSync(err)
	}
	err = p.needsSync(errors.New("it has not been downloaded or built for this machine"))
	if p.Origin.Scope == conf.Workspace {
		return fmt.Errorf("%w and, for a build, `basisd trust`; on a server, the operator runs them in a checkout there", err)
	}
	return err
}

// Confirm notes that the pin's commit and path were fetched, and gave these files.
func (p *Package) Confirm() error { return folders.Replace(p.confirmation(), nil, 0o444) }

// Confirmed reports whether they ever did. After a bad merge, a lock can have the commit of one version and the hash of another.
func (p *Package) Confirmed() bool {
	_, err := os.Stat(p.confirmation())
	return err == nil
}

func (p *Package) confirmation() string {
	return filepath.Join(p.own.home, fmt.Sprintf("from-%.16x", sha256.Sum256([]byte(p.Pin.Commit+"/"+p.Pin.Path))))
}

// Takes reports whether the entry wants one of the package's tools.
func (p *Package) Takes(tool string) bool {
	return p.Tools == nil || slices.ContainsFunc(p.Tools, func(pattern string) bool { ok, _ := filepath.Match(pattern, tool); return ok })
}

// MayTake reports whether it could want any tool whose name starts with prefix.
func (p *Package) MayTake(prefix string) bool {
	return p.Tools == nil || slices.ContainsFunc(p.Tools, func(pattern string) bool {
		wild := strings.IndexAny(pattern, `*?[\`)
		return strings.HasPrefix(pattern, prefix) || wild >= 0 && strings.HasPrefix(prefix, pattern[:wild])
	})
}

// Has reports whether the package came with a file or a folder.
func (p *Package) Has(name string) bool { return len(p.index.under(name)) > 0 }

// Files lists all that it came with.
func (p *Package) Files() (paths []string) {
	for _, line := range p.index.under(".") {
		paths = append(paths, pathOf(line))
	}
	return paths
}

// Folders are those of a package that hold one thing under each name.
var Folders = []string{"skills", "templates", "bundles"}

// Names lists what is directly in a folder. It looks at the disk, since the folder may be a link.
func (p *Package) Names(folder string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(p.own.files(), folder))
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			names = append(names, e.Name())
		}
	}
	return names
}

// Changes lists the files that are not the same in another version.
func (p *Package) Changes(other *Package) []string {
	return difference(p.index.under("."), other.index.under("."))
}

// Locate returns the path of a file or a folder, once it has passed. That is "" if the package has no such thing.
func (p *Package) Locate(name string) (string, error) {
	if !p.Has(name) {
		return "", nil
	}
	if err := p.index.verify(p.own.files(), name, func(string) {}); err != nil {
		return "", p.needsSync(err)
	}
	return filepath.Join(p.own.files(), name), nil
}

// Find is [conf.Find] for one of the package's manifests, whose Path is then the file's [Package.Label].
func (p *Package) Find(name string) *conf.File {
	found := &conf.File{Scope: p.Origin.Scope}
	for _, spelling := range conf.Spellings("", name) {
		path, err := p.Locate(spelling)
		if path != "" && found.Path != "" {
			err = errors.New(filepath.Base(found.Path) + " is also here, and only one can be read: merge them and delete the other")
		}
		if err != nil {
			found.Path = p.Label(spelling)
			found.Problems = append(found.Problems, conf.Problem{Origin: conf.Origin{Scope: found.Scope}, Message: err.Error()})
		} else if path != "" {
			found = conf.Read(path, found.Scope)
			found.Path = p.Label(spelling)
		}
	}
	return found
}

// Label names one of the package's files for a person, to whom its place in the store would say nothing.
func (p *Package) Label(path string) string {
	return "package:" + p.Name + "/" + p.local(path)
}

func (p *Package) local(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, p.own.files()+"/"), "package:"+p.Name+"/")
}

// Blame moves a problem in the package's files to the entry that names it, which is what its user can change.
func (p *Package) Blame(problem conf.Problem) conf.Problem {
	if problem.File != "" {
		problem.File = p.local(problem.File)
		problem.Message = problem.String() + ": " + problem.Message
	}
	return p.Problem(problem.Message)
}

// Problem is a fault of the whole package.
func (e Entry) Problem(message string) conf.Problem {
	return conf.Problem{Origin: e.Origin, Message: fmt.Sprintf("package %q: %s", e.Name, message)}
}

// ForPlugin returns the package as it is for a plugin that is downloaded or built: a copy of its files, with the program added.
func (p Package) ForPlugin(name string) *Package {
	p.runs = &tree{home: filepath.Join(p.own.home, "plugins", name+"-"+runtime.GOOS+"-"+runtime.GOARCH)}
	return &p
}

// Watched returns the paths that change when a package is installed or mended, or gains a plugin's program.
func (s Store) Watched(e Entry) []string {
	if e.Pin.Hash == "" {
		return nil
	}
	t := s.tree(e.Pin.Hash)
	return []string{t.indexFile(), filepath.Join(t.home, "plugins")}
}
