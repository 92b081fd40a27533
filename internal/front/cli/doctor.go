package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/basisd/basisd/internal/front/doctor"
	"github.com/basisd/basisd/internal/front/guard"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/spf13/cobra"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether this folder is really guarded, and how to mend it if not",
		Long: `Checks the policy, and each agent that is installed or connected: its settings,
its version, its last call and its tools. It proves each hook by running its line
on a harmless request. The exit code is 1 if there is a problem; warnings do not count.`,
		Example: "  basisd doctor\n  basisd doctor --json",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.doctor(c.Context(), asJSON) },
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return c
}

func (a *app) doctor(ctx context.Context, asJSON bool) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	w := doctor.Workspace{Place: guard.Place{Root: p.root, Builder: p.builder, Hooks: p.hooks}, DataDir: p.dataDir}
	if !a.trustAll {
		w.Gate = p.gate
	}
	report, err := doctor.Examine(ctx, w)
	switch {
	case err != nil:
	case asJSON:
		err = printJSON(report)
	default:
		a.printReport(report)
	}
	if err == nil && !report.Guarded {
		return &exitError{code: exitFailed}
	}
	return err
}

func (a *app) printReport(r doctor.Report) {
	section := func(title string, checks []doctor.Check) {
		fmt.Fprintln(a.stdout, plain.Line(title))
		for _, c := range checks {
			fmt.Fprintf(a.stdout, "  %-8s %-11s %s\n", c.Status, c.Name, plain.Line(strings.ReplaceAll(c.Detail, r.Root+"/", "")))
			if c.Mend != "" {
				fmt.Fprintf(a.stdout, "%23s-> %s\n", "", c.Mend)
			}
		}
		fmt.Fprintln(a.stdout)
	}
	section("Policy in "+r.Root, r.Policy)
	for _, agent := range r.Agents {
		section(agent.Title, agent.Checks)
	}
	if r.Guarded {
		fmt.Fprintln(a.stdout, "This folder is guarded.")
	} else {
		fmt.Fprintln(a.stdout, "This folder is NOT fully guarded: mend the problems above.")
	}
}
