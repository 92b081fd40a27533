// Package launch turns a program as an entry declares it into a command that
// can start: consent, ${VAR}, the environment, and where names resolve.
// Tools, plugins and hooks all go through it, so they follow one set of rules.
package launch

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Site is the workspace that programs start for.
type Site struct {
	Root string
	Gate func(Consent) error // asked before each start of a repository's program; may be nil
	Log  hclog.Logger

	Base    string            // a bundle's or a package's folder, against which its relative programs resolve
	Folders []string          // basisd's own, for the rules that protect them
	Logins  string            // the folder of the user's logins to servers, which a Copy never uses
	Copy    *Copy             // nil unless the root is a private copy
	Package *packages.Package // nil unless the entries are a package's
	Draft   bool              // the package is only being tried, so its programs need consent in any scope
	Rules   *sync.Map         // compiled ones, by their text, for a workspace that is reloaded often; may be nil
}

// The kinds of entry.
const (
	Tool   = "tool"
	Plugin = "plugin"
	Hook   = "hook"
	Server = "server"
	Grant  = "grant" // a rule that starts nothing, and lets calls skip an agent's prompt

	Package = "package" // only in a Consent
)

// Program is what an entry says about the process it wants, or the address.
type Program struct {
	Kind, Name string
	Origin     conf.Origin
	Argv       []string
	Dir        string
	Env        map[string]string
	PassEnv    []string
	URL        string // in place of Argv, for an entry that is reached over HTTP
	Headers    map[string]string
	Terms      []string // whatever else consent covers, each as "key: value"
}

func (p Program) String() string { return fmt.Sprintf("%s %q", p.Kind, p.Name) }

// ReadCommand reads a "command" field, and explains the common mistake of writing one string.
func ReadCommand(n *conf.Node) []string {
	if n != nil && !n.IsList() && !n.IsObject() {
		n.Errorf("write the program and its arguments as a list, since no shell splits them: %s",
			rawjson.Must(strings.Fields(n.Text())))
	}
	return n.Texts()
}

// Check adds what is wrong with a program to faults.
func (s Site) Check(p Program, faults *conf.Faults) {
	s.keepToPackage(p, faults)
	switch {
	case p.URL != "" && len(p.Argv) > 0:
		faults.Add("url", "give a command or a url, not both")
	case p.URL == "" && (len(p.Argv) == 0 || p.Argv[0] == ""):
		faults.Add("command", `a command is needed: list the program and its arguments, as in ["./script", "--flag"]`)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			faults.AddAt([]string{"env", name}, "%q cannot name a variable", name)
		}
	}
}

// Command returns the program, ready to start.
func (s Site) Command(p Program) (child.Command, error) {
	return s.CommandWith(p, func(expand func(string) string) ([]string, error) {
		args := make([]string, len(p.Argv))
		for i, word := range p.Argv {
			args[i] = expand(word)
		}
		return args, nil
	})
}

// CommandWith is Command for a caller that builds the arguments itself,
// passing only the declared text through expand.
func (s Site) CommandWith(p Program, build func(expand func(string) string) ([]string, error)) (child.Command, error) {
	if err := s.Permit(p); err != nil {
		return child.Command{}, err
	}
	if s.Package != nil {
		if err := s.Package.Check(); err != nil { // consent was to other files, so no on_failure may excuse this
			return child.Command{}, &NoConsentError{fmt.Errorf("in package %q, %w", s.Package.Name, err)}
		}
	}
	v := s.Vars(p)
	args, err := build(v.Expand)
	if err != nil {
		return child.Command{}, err
	}
	box, homes := s.sandbox(p)
	env := s.environment(p, v, homes)
	c := child.Command{Name: p.Argv[0], Args: args, Dir: s.StartDir(p, v.Expand), Sandbox: box}
	if box != nil {
		c.Root = s.RootOf(p)
	}
	if err := v.Err(); err != nil {
		return child.Command{}, err
	}
	c.Secrets = v.Secrets
	// Many programs load code or settings from where they start, and in a copy the session writes those.
	if box != nil && p.Origin.Scope >= conf.Global && p.Dir == "" && len(v.Secrets)+len(p.PassEnv) > 0 {
		c.Dir = homes["HOME"]
		if err := os.MkdirAll(c.Dir, 0o700); err != nil {
			return child.Command{}, err
		}
	}
	if c.Path, err = locate(c.Files(), args[0], s.base(p), env["PATH"]); err != nil {
		return child.Command{}, fmt.Errorf("cannot start %s: %w", c.Name, err)
	}
	s.ownScript(p, c.Path, c.Args)
	for name, value := range env {
		c.Env = append(c.Env, name+"="+value)
	}
	return c, nil
}

var interpreter = regexp.MustCompile(`^(sh|bash|python[\d.]*|node|ruby|perl)$`)

// runsScript reports a command such as "python3 guard.py", whose script is as much its program as python3 is.
func runsScript(path string, args []string) bool {
	return len(args) > 1 && interpreter.MatchString(filepath.Base(path)) && slices.Contains(scriptExtensions, filepath.Ext(args[1]))
}

// Probe reports what would keep the program from starting, short of consent. It runs nothing.
func (s Site) Probe(p Program) error {
	s.Gate = nil
	if p.URL != "" {
		_, err := s.Endpoint(p)
		return err
	}
	if len(p.Argv) == 0 {
		return nil
	}
	c, err := s.Command(p)
	if err != nil {
		return err
	}
	if err := c.Check(); err != nil {
		return err
	}
	if runsScript(c.Path, c.Args) {
		if _, err := c.Files().Stat(within(c.Dir, c.Args[1])); err != nil && !strings.Contains(c.Args[1], "{{") {
			return fmt.Errorf("%s does not exist", p.Argv[1])
		}
	}
	return nil
}

// base is what a relative program resolves against. A file from outside the
// repository must never pick up one of the repository's programs by accident.
func (s Site) base(p Program) string {
	switch {
	case s.Package != nil:
		return s.Base
	case p.Origin.Scope == conf.Global || p.Origin.Scope == conf.System:
		return filepath.Dir(p.Origin.File)
	case s.foreign(p): // a bundle was read in the snapshot, and its programs run in the copy
		return filepath.Join(s.RootOf(p), strings.TrimPrefix(s.Base, s.Copy.Snapshot))
	case s.Copy != nil && !s.confined(p):
		return "/"
	}
	return cmp.Or(s.Base, s.Root)
}

// StartDir is where the program starts. An operator's hook stays in its own folder.
func (s Site) StartDir(p Program, expand func(string) string) string {
	if p.Kind == Hook {
		return within(s.base(p), expand(p.Dir))
	}
	return within(s.Root, expand(p.Dir))
}

func within(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// inherited is all that a child gets of our environment without asking.
var inherited = []string{"PATH", "HOME", "TMPDIR", "TMP", "TEMP", "LANG", "LC_ALL"}

func (s Site) environment(p Program, v *Vars, homes map[string]string) map[string]string {
	env := map[string]string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	for _, pattern := range p.PassEnv {
		for _, pair := range os.Environ() {
			name, value, _ := strings.Cut(pair, "=")
			if ok, _ := path.Match(pattern, name); ok && s.mayRead(p, name) {
				env[name] = value
			}
		}
	}
	maps.Copy(env, homes)
	if s.Package != nil {
		env["PYTHONDONTWRITEBYTECODE"] = "1" // a __pycache__ would be a change to the package
	}
	env["BASIS_WORKDIR"] = s.RootOf(p)
	for name, value := range p.Env {
		env[name] = v.Expand(value)
	}
	return env
}

// locate finds a program on the child's PATH, whose relative entries it skips:
// they would let a repository stand in for a system program.
func locate(files child.Files, name, base, searchPath string) (string, error) {
	if strings.Contains(name, "/") {
		return within(base, name), nil
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if candidate := filepath.Join(dir, name); isProgram(files, candidate) {
			return candidate, nil
		}
	}
	switch {
	case isProgram(files, filepath.Join(base, name)):
		return "", errors.New("it is not on PATH: put ./ before it to run the local file")
	case strings.Contains(name, " "):
		return "", errors.New("it is not on PATH: give each argument its own place in the list")
	}
	return "", errors.New("it is not on PATH: install it, or give its path")
}

func isProgram(files child.Files, path string) bool {
	info, err := files.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// Digest identifies values by their JSON.
func Digest(values ...any) string {
	sum := sha256.Sum256(rawjson.Must(values))
	return hex.EncodeToString(sum[:])
}
