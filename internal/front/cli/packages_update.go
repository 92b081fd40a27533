package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
	"github.com/basisd/basisd/internal/front/trial"
)

func (p *packager) updateCommand() *cobra.Command {
	var rev, since string
	c := &cobra.Command{
		Use:   "update [NAME]",
		Short: "Show what a new version would change, and lock it",
		Long: `Resolves each package's rev again. It shows the tools and rules that change, runs
the package's own policy tests, and lists this workspace's logged calls that
would be decided differently. Then it asks. To roll back, give an older --rev.`,
		Example: "  basisd packages update\n  basisd packages update agent-kit --rev v1.5.0 --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    p.run(func(ctx context.Context, args []string) error { return p.update(ctx, args, rev, since) }),
	}
	c.Flags().StringVar(&rev, "rev", "", "move to this tag, branch or commit, as `REV`")
	c.Flags().StringVar(&since, "since", "30d", sinceUsage)
	c.Flags().BoolVarP(&p.yes, "yes", "y", false, "update, and trust the new programs, unless they or the package's own tests fail")
	return c
}

func (p *packager) update(ctx context.Context, names []string, rev, since string) error {
	entries := p.scope.Entries
	if len(names) > 0 {
		e, err := p.find(names[0])
		if entries = []packages.Entry{e}; err != nil {
			return err
		}
	}
	switch _, _, err := p.logReader(since); {
	case err != nil:
		return err
	case len(entries) == 0:
		return usagef("there are no packages in %s", p.scope.Dir)
	case len(entries) > 1 && rev != "":
		return usagef("--rev is for one package: name it")
	}
	var errs []error
	for _, e := range entries {
		if rev != "" {
			e.Wanted.Rev = rev
		}
		if problems := packages.Check(e.Name, e.Wanted).Problems("cannot update it"); len(problems) > 0 {
			return usagef("%s", problems[0].Message)
		}
		errs = append(errs, inPackage(e, (&update{packager: p, since: since}).run(ctx, e)))
	}
	return errors.Join(errs...)
}

// update is the move of one package to another version.
type update struct {
	*packager
	since   string
	version *packages.Package // the new one
	mayRun  bool              // its programs
}

func (u *update) run(ctx context.Context, e packages.Entry) (err error) {
	var newest string
	if u.version, newest, err = u.Resolve(ctx, u.scope, e, false); err != nil {
		return err
	}
	if u.version.Pin == e.Pin {
		fmt.Fprintf(u.stdout, "%s is up to date, at %s.\n", e.Name, e.Pin.Version())
		if newest != "" && newest != e.Pin.Rev {
			fmt.Fprintf(u.stdout, "Its highest tag is %s: to move to that, run %s.\n", newest, e.Command("update "+e.Name+" --rev "+newest))
		}
		return u.lock(ctx) // which undoes any edit that --rev has overruled
	}
	older, _ := u.Sync(ctx, u.scope, e) // if it is gone, everything is new
	builder, err := u.try(u.version)
	if err != nil {
		return err
	}
	if err := u.Download(ctx, u.version); err != nil {
		return err
	}
	u.showChanges(e, older)
	if err := u.prepare(ctx); err != nil {
		return err
	}
	breaks, err := u.tryPrograms(ctx, builder, u.version, u.mayRun)
	if err != nil {
		return err
	}
	fmt.Fprintln(u.stdout)
	passed, err := u.rehearse(ctx, builder)
	if err != nil {
		return err
	}
	const refused = "%s, so nothing was changed: to update anyway, run this at a terminal without --yes"
	switch {
	case u.yes && breaks:
		return fmt.Errorf(refused, "a plugin or a server that starts today would not")
	case u.yes && !passed:
		return fmt.Errorf(refused, "its own tests fail")
	case u.yes:
	case !isTerminal(os.Stdin):
		return usagef("nothing was changed, since there is no terminal to ask at: read the above, then add --yes")
	case !u.confirm(ctx, os.Stdin, "Update "+e.Name+"?"):
		return errors.New("nothing was changed")
	}
	if u.mayRun && !u.trustAll && installer.ContentsOf(u.version).HasPrograms() {
		if err := u.place.record(consentOf(u.version)); err != nil {
			return err
		}
	}
	if err := u.lock(ctx); err != nil {
		return err
	}
	fmt.Fprintf(u.stdout, "Updated %s to %s%s\n", e.Name, u.version.Pin.Version(), u.saved())
	u.remind(u.version)
	return nil
}

func (u *update) lock(ctx context.Context) error {
	return u.save(ctx, func(s installer.Scope) (installer.Scope, error) { return s.With(u.version.Entry) })
}

func (u *update) showChanges(e packages.Entry, older *packages.Package) {
	was, now := e.Pin, u.version.Pin
	if was.Hash == "" {
		fmt.Fprintf(u.stdout, "%s %s has:\n", e.Name, now.Version())
	} else {
		fmt.Fprintf(u.stdout, "%s, from %s to %s:\n", e.Name, was.Version(), now.Version())
	}
	switch {
	case was.Hash == now.Hash:
		fmt.Fprintln(u.stdout, "  Its files are the same.")
	case was.Source == now.Source && was.Commit != now.Commit && installer.IsVersion(now.Rev):
		fmt.Fprintf(u.stdout, "  The tag %s has been moved, which a release's tag should never be.\n", now.Rev)
	case was.Hash != "" && (was.Git != now.Git || was.Path != now.Path):
		fmt.Fprintf(u.stdout, "  It now comes from %s.\n", strings.TrimSpace(now.Git+" "+now.Path))
	}
	installer.Compare(u.stdout, older, u.version)
}

// prepare settles whether the new version's programs may run, and if so builds them.
func (u *update) prepare(ctx context.Context) error {
	if u.mayRun = u.yes || u.trusts(u.version) || !installer.ContentsOf(u.version).HasPrograms(); !u.mayRun && isTerminal(os.Stdin) {
		fmt.Fprintln(u.stdout)
		u.place.show(u.stdout, []host.Entry{consentOf(u.version)})
		u.mayRun = u.confirm(ctx, os.Stdin, "Let them run, to try this version?")
	}
	if !u.mayRun {
		return nil
	}
	return u.Build(ctx, u.version)
}

// rehearse runs the new version's tests and replays the log, and reports whether no test has failed.
func (u *update) rehearse(ctx context.Context, builder host.WorkspaceBuilder) (passed bool, _ error) {
	if !u.mayRun && installer.ContentsOf(u.version).HasHookPrograms() {
		fmt.Fprintln(u.stdout, "Its tests and the log were not tried, because some of its hooks are programs that you have not trusted.")
		return true, context.Cause(ctx)
	}
	cases, problems := trial.ReadCases(u.version.Find(trial.CasesFile))
	u.printProblems("", problems)
	tests := tester{app: u.app, failed: len(problems), skipUnknown: !u.mayRun}
	gate := u.gate(u.version, u.mayRun)
	err := trial.Alone(ctx, u.place.runtime, gate, u.version.Entry, func(w *host.Workspace) error { return tests.run(ctx, w, cases) })
	if err != nil {
		return false, err
	}
	fmt.Fprintf(u.stdout, "Its own policy tests: %s\n", tests)
	return tests.failed == 0, u.replay(ctx, builder.WithGate(gate))
}

func (u *update) replay(ctx context.Context, builder host.WorkspaceBuilder) error {
	reader, _, err := u.logReader(u.since)
	if err != nil {
		return err
	}
	w, err := builder.WithLazyStart().Open(ctx)
	if err != nil {
		fmt.Fprintf(u.stdout, "The log was not replayed, because the workspace does not open: %v\n", err)
		return context.Cause(ctx)
	}
	defer w.Close()
	r := replayer{app: u.app, most: 20, whole: u.mayRun}
	if today, err := u.place.builder.WithLazyStart().Open(ctx); err == nil {
		defer today.Close()
		r.today = &trial.Replayer{Workspace: today}
	}
	return r.replay(ctx, w, reader)
}
