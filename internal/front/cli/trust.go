package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/process/trust"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
)

func (a *app) trustCommand() *cobra.Command {
	var yes, revoke bool
	c := &cobra.Command{
		Use:   "trust",
		Short: "Review the programs that this repository names, and allow them",
		Long: `basisd starts no program that a repository names until you have agreed to that
entry. This shows the entries that are new or changed, and records your consent.
A repository's worktrees share it, and a running server notices it.`,
		Example: "  basisd trust\n  basisd trust --yes\n  basisd trust --revoke",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			p, err := a.here()
			if err != nil {
				return err
			}
			if !revoke {
				defer a.warnUnguarded(p.root)
				return a.trust(c.Context(), p, yes)
			}
			return a.revoke(p)
		},
	}
	c.Flags().BoolVarP(&yes, "yes", "y", false, "agree without being asked")
	c.Flags().BoolVar(&revoke, "revoke", false, "take back all consent given to this repository, and forget its last good hooks")
	return c
}

func (a *app) revoke(p place) error {
	checkout, err := repo.Of(p.root)
	if err := errors.Join(err, p.consent.Revoke(), lasting.In(p.dataDir, checkout, p.root).Forget()); err != nil {
		return err
	}
	var shared []string
	for _, e := range p.packageEntries() {
		if consent := host.Entry(launch.PackageConsent(e)); p.gate(consent) == nil {
			if err := p.consentTo(consent).Revoke(); err != nil {
				return err
			}
			shared = append(shared, e.Name+" "+e.Pin.Version())
		}
	}
	fmt.Fprintf(a.stdout, "Nothing in %s is trusted now.\n", p.root)
	if len(shared) > 0 {
		fmt.Fprintf(a.stdout, "Nor are its packages, in any repository: %s.\n", strings.Join(shared, ", "))
	}
	if p.remembers() {
		fmt.Fprintln(a.stdout, "Its last good hooks are forgotten, and no longer apply.")
	}
	return nil
}

func (a *app) trust(ctx context.Context, p place, yes bool) error {
	pending, err := p.untrusted()
	if err != nil {
		return err
	}
	if len(pending) == 0 {
		fmt.Fprintf(a.stdout, "Nothing in %s is waiting for your consent.\n", p.root)
		return a.buildTrusted(ctx, p)
	}
	p.show(a.stdout, pending)
	switch {
	case yes:
	case !isTerminal(os.Stdin):
		return usagef("there is no terminal to ask at: read the list above, then run basisd trust --yes")
	case !a.confirm(ctx, os.Stdin, "Trust them?"):
		return errors.New("nothing was trusted")
	}
	if err := p.grant(pending); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Trusted %s.\n", plural.Count(len(pending), "entry"))
	return a.buildTrusted(ctx, p)
}

// offerTrust asks for missing consent, if a person is there to give it.
func (a *app) offerTrust(ctx context.Context, p place) error {
	if a.trustAll || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return nil
	}
	pending, err := p.untrusted()
	if err != nil || len(pending) == 0 {
		return err
	}
	p.show(a.stderr, pending)
	if !a.confirm(ctx, os.Stdin, "Trust them?") {
		return nil
	} else if err := p.grant(pending); err != nil {
		return err
	}
	return a.buildTrusted(ctx, p)
}

// warnUntrusted says beforehand what calls would otherwise find out one by one.
func (a *app) warnUntrusted(p place) {
	if a.trustAll {
		return
	}
	if pending, _ := p.untrusted(); len(pending) > 0 {
		a.log.Warn(fmt.Sprintf("in %s, %s cannot run until reviewed with `basisd trust`", p.root, plural.Count(len(pending), "entry")))
	}
}

// consentTo returns where consent to an entry is kept.
func (p place) consentTo(e host.Entry) *trust.Store {
	if e.Kind == launch.Package {
		return trust.ForPackage(p.dataDir, e.Digest)
	}
	return cmp.Or(p.consents[filepath.Dir(e.File)], p.consent)
}

func (p place) gate(e host.Entry) error {
	switch grants, err := p.consentTo(e).Read(); {
	case err != nil || grants.Has(e.Digest):
		return err
	case e.Kind == launch.Package:
		const format = "this version of package %q is not trusted yet: the user must review it, with `basisd trust` in %s"
		return fmt.Errorf(format, e.Name, p.root)
	case grants.Knows(e.Kind, e.Name) && e.Kind == launch.Hook && p.remembers():
		const format = "its hooks file has gone away, and a file that it names has gone or changed too: the user must put them back in %s"
		return fmt.Errorf(format, p.root)
	case grants.Knows(e.Kind, e.Name):
		return fmt.Errorf("it has changed since it was trusted%s: the user must review it, with `basisd trust` in %s",
			orItsFiles(e), p.root)
	}
	return fmt.Errorf("it is not trusted yet: the user must review it, with `basisd trust` in %s", p.root)
}

// orItsFiles points at the likeliest surprise: a hook that writes to a file which its command names.
func orItsFiles(e host.Entry) string {
	var names []string
	for _, term := range e.Terms {
		if file, ok := strings.CutPrefix(term, "file: "); ok {
			names = append(names, file[:strings.LastIndex(file, " sha256 ")])
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ", or a file that it names has (" + strings.Join(names, ", ") + ")"
}

func (p place) untrusted() ([]host.Entry, error) {
	report, err := p.builder.Inspect()
	if err != nil {
		return nil, err
	}
	if len(report.Errors) > 0 {
		return nil, &host.ConfigError{Problems: report.Errors}
	}
	for _, store := range p.consents {
		if _, err := store.Read(); err != nil {
			return nil, err
		}
	}
	pending := slices.DeleteFunc(report.Entries, func(e host.Entry) bool { return p.gate(e) == nil })
	for _, version := range p.installed() {
		consent := consentOf(version)
		if i := slices.IndexFunc(pending, func(e host.Entry) bool { return e.Digest == consent.Digest }); i >= 0 {
			pending[i] = consent
		}
	}
	return pending, nil
}

func (p place) show(w io.Writer, entries []host.Entry) {
	fmt.Fprintf(w, "%s would run these, as you:\n\n", plain.Line(p.root))
	for _, e := range entries {
		grants, _ := p.consentTo(e).Read() // only for a label
		state := "new"
		if grants.Knows(e.Kind, e.Name) {
			state = "changed"
		}
		at := conf.Origin{File: strings.TrimPrefix(e.File, p.root+"/"), Line: e.Line}
		fmt.Fprintf(w, "%s %s %q (%s)\n", state, e.Kind, e.Name, plain.Line(at.String()))
		if e.Kind == launch.Grant {
			fmt.Fprintln(w, "    your agent would not ask you before the calls that this matches")
		}
		for _, term := range e.Terms {
			fmt.Fprintf(w, "    %s\n", plain.Line(term))
		}
	}
	fmt.Fprintln(w)
}

// grant looks again first: a digest that a failed read has shaped would not cover the file.
func (p place) grant(entries []host.Entry) error {
	now, err := p.builder.Inspect()
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !slices.ContainsFunc(now.Entries, func(again host.Entry) bool { return again.Digest == e.Digest }) {
			return fmt.Errorf("nothing was trusted, because %s %q is no longer as it was read: run `basisd trust` again", e.Kind, e.Name)
		}
	}
	return p.record(entries...)
}

func (p place) record(entries ...host.Entry) error {
	grants := map[*trust.Store][]trust.Grant{}
	for _, e := range entries {
		grants[p.consentTo(e)] = append(grants[p.consentTo(e)], trust.Grant{Kind: e.Kind, Name: e.Name, Digest: e.Digest})
	}
	for store, added := range grants {
		if err := store.Add(added); err != nil {
			return fmt.Errorf("recording consent: %w", err)
		}
	}
	return nil
}
