// Package packages reads which packages a scope names, and keeps their files in a store that is addressed by content.
//
// It never fetches. That, and everything else that `basisd packages` does, is in internal/front/installer.
package packages

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/tool"
)

// The files in a scope's folder, and the key under which both list the packages.
const (
	Manifest = "packages" // with any of conf.Extensions
	Lock     = "packages.lock"
	Key      = "packages"
)

// Source is where a package comes from.
type Source struct {
	Git  string `json:"git" yaml:"git"`
	Rev  string `json:"rev,omitempty" yaml:"rev,omitempty"`
	Path string `json:"path,omitempty" yaml:"path,omitempty"`
}

// Pin is a source as it was resolved.
type Pin struct {
	Source `yaml:",inline"`
	Commit string `json:"commit" yaml:"commit"`
	Hash   string `json:"hash" yaml:"hash"` // of its files
}

// Version names the pin for a person.
func (p Pin) Version() string {
	if p.Commit == "" {
		return p.Rev
	} else if p.Rev == "" || strings.HasPrefix(p.Commit, p.Rev) {
		return fmt.Sprintf("%.10s", p.Commit)
	}
	return fmt.Sprintf("%s (%.10s)", p.Rev, p.Commit)
}

// Entry is one package of a scope.
type Entry struct {
	Name   string
	Origin conf.Origin
	Wanted Source   // what `update` would resolve
	Tools  []string // globs of the tools to take; nil for all
	Pin    Pin      // what applies; zero if the package is not locked yet
}

// Command returns a `basisd packages` command for the entry's scope, in backquotes.
func (e Entry) Command(words string) string {
	flag := map[conf.Scope]string{conf.Global: " --global", conf.System: " --system"}[e.Origin.Scope]
	return "`basisd packages " + words + flag + "`"
}

// Drift says how the manifest has moved on from the lock, or nothing.
func (e Entry) Drift() string {
	if e.Pin.Hash == "" || e.Wanted == e.Pin.Source {
		return ""
	}
	return fmt.Sprintf("package %q has been edited, but %s applies until you run %s", e.Name, e.Pin.Version(), e.Command("update "+e.Name))
}

// List is a scope's packages. What is wrong with it is in its files' Problems.
type List struct {
	Manifest, Lock *conf.File
	Entries        []Entry
	Unlisted       []Entry // in the lock, and taken out of the manifest by hand
}

// ReadLock reads the lock in a scope's folder.
func ReadLock(dir string, scope conf.Scope) *conf.File {
	return conf.Read(filepath.Join(dir, Lock), scope)
}

// Join gives the manifest's packages their pins. While the manifest is missing or empty, the lock alone lists them.
func Join(manifest, lock *conf.File) List {
	l := List{Manifest: manifest, Lock: lock}
	locked := readEntries(lock, "git", "rev", "path", "commit", "hash")
	if l.Entries = readEntries(manifest, "git", "rev", "path", "tools"); manifest.Root.Get(Key) == nil {
		l.Entries = locked
	}
	for _, e := range locked {
		if i := l.Index(e.Name); i >= 0 {
			l.Entries[i].Pin = e.Pin
		} else {
			l.Unlisted = append(l.Unlisted, e)
		}
	}
	return l
}

// Index returns the place of a package among the entries, or -1.
func (l List) Index(name string) int {
	return slices.IndexFunc(l.Entries, func(e Entry) bool { return e.Name == name })
}

// Problems returns what is wrong with both files.
func (l List) Problems() []conf.Problem {
	return slices.Compact(slices.Concat(l.Manifest.Problems, l.Lock.Problems)) // both may have their folder's
}

var pinForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})? sha256:[0-9a-f]{64}$`) })

func readEntries(f *conf.File, keys ...string) (entries []Entry) {
	for name, n := range f.Frame(Key).Get(Key).Members() {
		if n.Object(keys...) == nil {
			continue
		}
		e := Entry{Name: name, Origin: n.Origin(), Tools: n.Get("tools").Patterns()}
		e.Wanted = Source{n.Get("git").Text(), n.Get("rev").Text(), CleanPath(n.Get("path").Text())}
		faults := Check(name, e.Wanted)
		if slices.Contains(keys, "hash") {
			e.Pin = Pin{e.Wanted, n.Get("commit").Text(), n.Get("hash").Text()}
			if !pinForm().MatchString(e.Pin.Commit + " " + e.Pin.Hash) {
				faults.Add("", "its commit or its hash is damaged: take the file back from git")
			}
		}
		if faults.Report(n); len(faults) == 0 {
			entries = append(entries, e)
		}
	}
	return entries
}

// CleanPath gives a folder of a repository its one spelling, which for the top is none.
func CleanPath(folder string) string {
	if folder = path.Clean(folder); folder == "." {
		return ""
	}
	return folder
}

// Check says what is wrong with a package's name and source.
func Check(name string, s Source) (faults conf.Faults) {
	if err := tool.CheckName(name); err != nil {
		faults.Add("", "%v", err)
	}
	u, _ := url.Parse(s.Git)
	switch {
	case s.Git == "" || s.Git[0] == '-' || strings.ContainsFunc(s.Git, unicode.IsControl):
		faults.Add("git", "a repository is needed: give the URL that you would give to git clone")
	case u != nil && strings.Contains(u.User.String(), ":"):
		faults.Add("git", "the URL has a password in it, which would be committed: leave that to git's credential helper")
	}
	if strings.HasPrefix(s.Rev, "-") || strings.ContainsAny(s.Rev, " :*?[\\^~") || strings.ContainsFunc(s.Rev, unicode.IsControl) {
		faults.Add("rev", "%.80q is not the name of a tag or a branch, or a commit's id", s.Rev)
	}
	if !filepath.IsLocal(cmp.Or(s.Path, ".")) || strings.ContainsFunc(s.Path, unicode.IsControl) {
		faults.Add("path", "%.80q leaves the repository: give a folder inside it, such as kits/go", s.Path)
	}
	return faults
}

// LockText returns the lock of some entries.
func LockText(entries []Entry) string {
	pins := &yaml.Node{Kind: yaml.MappingNode} // not a map, since their order is that of their hooks
	for _, e := range entries {
		var name, pin yaml.Node
		if e.Pin.Hash != "" && name.Encode(e.Name) == nil && pin.Encode(e.Pin) == nil {
			pins.Content = append(pins.Content, &name, &pin)
		}
	}
	var text strings.Builder
	text.WriteString("# Written by `basisd packages`. Commit it, and leave its editing to that command.\nschema: 1\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]*yaml.Node{Key: pins}) // only text, into memory
	return text.String()
}
