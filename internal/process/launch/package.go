package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
)

// In returns the site for a package's entries.
func (s Site) In(p *packages.Package) Site {
	s.Package, s.Base = p, p.Dir()
	return s
}

// Digest identifies a declaration at this site. In a package, any change to the files makes it another one.
func (s Site) Digest(declaration any) string {
	if s.Package == nil {
		return Digest(declaration)
	}
	return Digest(declaration, s.Package.Pin.Hash, s.Package.Tools)
}

// PackageConsent covers all of a package's programs. Its digest is of the files alone, so it holds in every repository.
func PackageConsent(e packages.Entry) Consent {
	terms := slices.Concat(Term("git", e.Pin.Git, true), Term("path", e.Pin.Path, e.Pin.Path != ""), Term("rev", e.Pin.Version(), true))
	return Consent{Package, e.Name, e.Origin.File, e.Origin.Line, terms, Digest(Package, e.Pin.Hash)}
}

// keepToPackage refuses a relative program that is not among the files which were agreed to.
func (s Site) keepToPackage(p Program, faults *conf.Faults) {
	if s.Package == nil || len(p.Argv) == 0 || p.Argv[0] == "" || filepath.IsAbs(p.Argv[0]) {
		return
	}
	inside, _ := filepath.Rel(s.Package.Dir(), s.Base)
	if !filepath.IsLocal(filepath.Join(inside, strings.TrimPrefix(p.Argv[0], "${BASIS_FILE_DIR}/"))) {
		faults.Add("command", "%.80q leaves the package: move the program into it", p.Argv[0])
	}
}

// ownScript makes the script of [python3, -u, lint.py] the package's own, or a tool would run the workspace's file of that name.
func (s Site) ownScript(p Program, path string, args []string) {
	if s.Package == nil || !interpreter.MatchString(filepath.Base(path)) {
		return
	}
	i := 1 + slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	isScript := i == 1 || i > 1 && slices.Contains(scriptExtensions, filepath.Ext(args[i])) // and not a flag's value, as in -m lint
	if own := within(s.Base, args[i]); isScript && slices.Contains(p.Argv, args[i]) && isRegular(s.files(p), own) {
		args[i] = own
	}
}
