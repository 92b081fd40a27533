package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/pluginhost"
)

// consentOf is what the user is asked about a package, with every program of it: a yes holds in repositories that take more of them.
func consentOf(p *packages.Package) host.Entry {
	e := host.Entry(launch.PackageConsent(p.Entry))
	e.Terms = append(e.Terms, installer.ContentsOf(p).Programs()...)
	return e
}

func (p *packager) trusts(version *packages.Package) bool {
	return p.trustAll || p.place.gate(host.Entry(launch.PackageConsent(version.Entry))) == nil
}

// awaitsConsent is true of a repository's package with programs, and of any with a build still to run.
func (p *packager) awaitsConsent(version *packages.Package) bool {
	inRepository := version.Origin.Scope == conf.Workspace && installer.ContentsOf(version).HasPrograms()
	return (inRepository || needsBuild(version)) && !p.trusts(version)
}

func needsBuild(p *packages.Package) bool {
	return slices.ContainsFunc(installer.Unsupplied(p), func(s *pluginhost.Supply) bool { return len(s.Build) > 0 })
}

// offerConsent asks for it if a person is there, and with it runs the package's builds.
func (p *packager) offerConsent(ctx context.Context, version *packages.Package) error {
	if p.awaitsConsent(version) {
		if !p.yes && !isTerminal(os.Stdin) {
			return nil
		}
		if p.place.show(p.stdout, []host.Entry{consentOf(version)}); !p.yes && !p.confirm(ctx, os.Stdin, "Trust it?") {
			return context.Cause(ctx)
		}
		if err := p.place.record(consentOf(version)); err != nil {
			return err
		}
	}
	return p.Build(ctx, version)
}

// remind says how to give the consent that is still missing.
func (p *packager) remind(version *packages.Package) {
	switch {
	case !p.awaitsConsent(version):
	case installer.ContentsOf(version).OnlyGrants():
		fmt.Fprintln(p.stdout, "It grants nothing until you have reviewed it with `basisd trust`.")
	case version.Origin.Scope == conf.Workspace:
		fmt.Fprintln(p.stdout, "Its programs cannot run until you have reviewed them with `basisd trust`.")
	default:
		fmt.Fprintf(p.stdout, "Its build has not run: allow that at a terminal with %s, or add --yes.\n", version.Command("sync"))
	}
}

// packageEntries returns the packages that the repository names.
func (p place) packageEntries() (entries []packages.Entry) {
	for _, s := range p.scopes() {
		if s.Lock.Scope == conf.Workspace {
			entries = append(entries, s.Entries...)
		}
	}
	return entries
}

// installed returns those of them that are in the store.
func (p place) installed() (found []*packages.Package) {
	for _, e := range p.packageEntries() {
		if version, err := packages.StoreOf(conf.Workspace, p.dataDir).Open(e); err == nil {
			found = append(found, version)
		}
	}
	return found
}

// buildTrusted runs the builds that were waiting for consent.
func (a *app) buildTrusted(ctx context.Context, p place) (err error) {
	for _, version := range p.installed() {
		if p.gate(consentOf(version)) == nil {
			err = errors.Join(err, inPackage(version.Entry, a.installer(p).Build(ctx, version)))
		}
	}
	return err
}
