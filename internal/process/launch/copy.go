package launch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/sandbox"
)

// Copy is what a site has more when its root is a private copy of a stranger's code.
type Copy struct {
	Snapshot, Scratch string // canonical
	Box               *sandbox.Box
	Kind              string   // the box's; if empty, no program may start
	Network           bool     // the copy's URLs may be contacted
	Env               []string // globs of the variables that its files may read
}

var (
	errNoSandbox = errors.New("a private copy's programs run only in a sandbox, and there is none: install bubblewrap on the server")
	errNoGrants  = errors.New("it is a private copy's: the operator can put it in a global file")
	errNoNetwork = errors.New("a private copy's URLs are not contacted: the operator can allow it with --sandbox-network")
)

// foreign reports whether a private copy declares the program.
func (s Site) foreign(p Program) bool { return s.Copy != nil && p.Origin.Scope == conf.Workspace }

// confined leaves out only the operator's hooks.
func (s Site) confined(p Program) bool { return s.Copy != nil && (p.Kind != Hook || s.foreign(p)) }

// RootOf returns the root as a program knows it. For a copy's hook that is the
// snapshot, so that whatever it finds from there is out of the session's reach.
func (s Site) RootOf(p Program) string {
	if p.Kind == Hook && s.foreign(p) {
		return s.Copy.Snapshot
	}
	return s.Root
}

// refusal is the operator's lack of consent to an entry.
func (s Site) refusal(p Program) error {
	switch {
	case p.Kind == Grant && s.foreign(p):
		return &NoConsentError{errNoGrants}
	case p.URL != "" && s.foreign(p) && !s.Copy.Network:
		return &NoConsentError{errNoNetwork}
	case len(p.Argv) > 0 && s.confined(p) && s.Copy.Kind == "":
		return &NoConsentError{errNoSandbox}
	}
	return nil
}

// ours are the variables of basisd and of the providers, which no glob lets a copy read.
var ours = []string{"BASIS_*", "ANTHROPIC_*", "OPENAI_*", "GEMINI_*", "GOOGLE_API_KEY", "OPENROUTER_*"}

// mayRead reports whether an entry may read a variable of our environment.
func (s Site) mayRead(p Program, name string) bool {
	matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
	return !s.foreign(p) || slices.ContainsFunc(s.Copy.Env, matches) && !slices.ContainsFunc(ours, matches)
}

// box returns a confined program's sandbox. A guard, or an operator's program,
// has a home of its own: from a shared one it would load whatever the session left there.
func (s Site) box(p Program) *sandbox.Box {
	private := filepath.Join(s.Copy.Scratch, p.Kind+"-"+Digest(p.Name, p.Origin.Scope, p.Argv)[:12])
	var own []string
	if s.Package != nil {
		own = append(own, s.Package.Dir())
	}
	switch {
	case p.Kind == Hook:
		return s.Copy.Box.For(s.Root, private, append(own, s.Copy.Snapshot)...)
	case p.Origin.Scope >= conf.Global:
		return s.Copy.Box.For(s.Root, private, append(own, s.ownFiles(p)...)...)
	}
	return s.Copy.Box.For(s.Root, s.Copy.Scratch, own...)
}

// ownFiles returns what an operator's entry brings with it: its bundle, its
// program, and the files that its command, as written, names in full.
func (s Site) ownFiles(p Program) []string {
	if len(p.Argv) == 0 {
		return nil
	}
	v := s.Vars(p)
	program, _ := locate(child.Disk, v.Expand(p.Argv[0]), s.base(p), s.environment(p, v, nil)["PATH"])
	paths := []string{program}
	for _, word := range p.Argv[1:] {
		word = v.Expand(word)
		_, flagValue, _ := strings.Cut(word, "=")
		paths = append(append(paths, word, flagValue), scriptsIn(child.Disk, word, "/")...)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !isRegular(child.Disk, path) })
	if s.Base != "" {
		paths = append(paths, s.Base)
	}
	return paths
}

// sandbox returns what confines a program, if anything, and the variables that go with it.
func (s Site) sandbox(p Program) (child.Sandbox, map[string]string) {
	if !s.confined(p) {
		return nil, nil
	}
	box := s.box(p)
	env := map[string]string{"HOME": box.Home, "TMPDIR": box.Temp, "TMP": box.Temp, "TEMP": box.Temp}
	if s.Copy.Kind == sandbox.None && !s.foreign(p) {
		return unwalled{box}, env
	}
	return box, env
}

// files returns the disk as we may look at it on a program's behalf.
func (s Site) files(p Program) child.Files {
	box, _ := s.sandbox(p)
	return child.Command{Sandbox: box}.Files()
}

// unwalled is a box that gives a home, and hides nothing.
type unwalled struct{ *sandbox.Box }

func (unwalled) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (unwalled) Open(path string) (*os.File, error)    { return os.Open(path) }
