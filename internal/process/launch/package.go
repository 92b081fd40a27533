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

// ownScript makes the script of [python3, lint.py] the package's own, or a tool would run the workspace's file of that name.
func (s Site) ownScript(p Program, path string, args []string) {
	if s.Package != nil && runsScript(path, args) && slices.Contains(p.Argv, args[1]) && isRegular(s.files(p), within(s.Base, args[1])) {
		args[1] = within(s.Base, args[1])
	}
}
