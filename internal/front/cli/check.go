package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate every file, and run nothing",
		Long: `Reads the workspace's files and your global ones, and reports every problem as
file:line. It also warns of unset variables, missing programs and hooks that
match no tool. The exit code is 1 if there is an error; warnings do not count.`,
		Example: "  basisd check\n  basisd check -C ~/src/api",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.check() },
	}
}

func (a *app) check() error {
	p, err := a.here()
	if err != nil {
		return err
	}
	report, err := new(modelFlags).apply(p, nil).Inspect()
	if err != nil {
		return err
	}
	for _, f := range p.caseFiles() {
		if _, problems := trial.ReadCases(f); f.Path != "" && !a.noDiscovery {
			report.Files, report.Errors = append(report.Files, f.Path), append(report.Errors, problems...)
		}
	}
	if notice := p.hooks.Notice(); notice != "" {
		report.Warnings = append(report.Warnings, host.Problem{Message: notice})
	}
	a.printProblems("", report.Errors)
	a.printProblems("warning: ", report.Warnings)
	if len(report.Files) == 0 {
		fmt.Fprintf(a.stdout, "There are no manifests to check in %s. `basisd init` writes some.\n", p.root)
		return nil
	}
	fmt.Fprintf(a.stdout, "Checked %s: %s, %s.\n", plural.Count(len(report.Files), "file"),
		plural.Count(len(report.Errors), "error"), plural.Count(len(report.Warnings), "warning"))
	if len(report.Errors) > 0 {
		return &exitError{code: exitFailed}
	}
	if report.Hooks > 0 && len(report.Packs) == 0 {
		fmt.Fprintln(a.stdout, "No built-in pack of rules is on here. `basisd policy packs` lists them.")
	}
	if !a.trustAll && slices.ContainsFunc(report.Entries, func(e host.Entry) bool { return p.gate(e) != nil }) {
		fmt.Fprintln(a.stdout, "Some entries are not trusted yet: review them with `basisd trust`.")
	}
	return nil
}

func (a *app) printProblems(label string, problems []host.Problem) {
	for _, problem := range problems {
		problem.File, problem.Message = shorten(problem.File), label+problem.Message
		fmt.Fprintln(a.stdout, plain.Line(problem.String()))
	}
}
