package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
)

func (a *app) policyCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "policy",
		Short:   "Try the hooks without running any tool",
		Example: "  basisd policy test\n  basisd policy replay --since 7d",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(a.explainCommand(), a.testCommand(), a.replayCommand(), a.packsCommand())
	return c
}

// judging opens the workspace for fn, starting a plugin or server only to learn a tool's schema.
func (a *app) judging(ctx context.Context, fn func(place, *host.Workspace) error) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	w, err := p.builder.WithLazyStart().Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	return fn(p, w)
}

func (a *app) explainCommand() *cobra.Command {
	var agent, session string
	var asJSON bool
	c := &cobra.Command{
		Use:   "explain NAME [JSON|-]",
		Short: "Show what a call would do, and each hook's answer and time",
		Long:  "Asks the hooks about a call, and neither runs nor logs it. The exit code is 4 if they deny it.",
		Example: `  basisd policy explain read_file '{"path": ".env"}'` + "\n" +
			`  basisd policy explain --agent claude Bash '{"command": "git push -f"}'`,
		Args:              nameAndInput,
		ValidArgsFunction: a.completeTool,
		RunE: func(c *cobra.Command, args []string) error {
			input, err := readInput(c.Context(), args[1:])
			if err != nil {
				return err
			}
			return a.judging(c.Context(), func(_ place, w *host.Workspace) error {
				v, err := trial.Try(c.Context(), w, agent, session, args[0], input)
				if err != nil {
					return err
				}
				return a.explain(v, asJSON)
			})
		},
	}
	c.Flags().StringVar(&agent, "agent", "cli", "make the call as this `AGENT`; one that basisd can connect brings its own tools")
	c.Flags().StringVar(&session, "session", "", "with the marks and counts of the session with this `ID`, as basisd log --json gives it")
	c.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return c
}

func (a *app) explain(v hooks.Verdict, asJSON bool) (err error) {
	if asJSON {
		steps := []audit.Step{}
		for _, s := range v.Steps {
			steps = append(steps, chain.Record(s))
		}
		answer := map[string]any{
			"decision": v.Decision, "decided_by": v.By, "reason": v.Reason, "input": v.Shown, "action": v.Action, "steps": steps,
			"marks": v.Marks, "repeats": v.Repeats,
		}
		if v.GrantedBy != "" {
			answer["granted_by"] = v.GrantedBy
		}
		err = printJSON(answer)
	} else {
		fmt.Fprintf(a.stdout, "input   %s\naction  %s\n",
			plain.Cut(string(v.Shown), 2000), plain.Cut(string(rawjson.Must(v.Action)), 2000))
		if len(v.Marks) > 0 {
			fmt.Fprintf(a.stdout, "marks   %s\n", strings.Join(v.Marks, ", "))
		}
		if v.Repeats > 0 {
			fmt.Fprintf(a.stdout, "repeats %d\n", v.Repeats)
		}
		fmt.Fprintln(a.stdout)
		a.printSteps(v.Steps)
		fmt.Fprintln(a.stdout, plain.Line(trial.Describe(v)))
	}
	if err == nil && v.Decision == hooks.Deny {
		return &exitError{code: exitDenied}
	}
	return err
}

func (a *app) printSteps(steps []hooks.Step) {
	if len(steps) == 0 {
		fmt.Fprint(a.stdout, "No hook is asked before this tool runs.\n\n")
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range steps {
		name := plain.Line(s.Hook)
		if s.Recheck {
			name += " (again)"
		}
		if s.Monitor {
			name += " (monitor)"
		} else if s.Changed {
			name += " (if it ran)"
		}
		fmt.Fprintf(table, "%s\t%s\t%7.2f ms\t%s\n", name, s.Decision, audit.Millis(s.Duration), plain.Cut(s.Reason+string(s.Input), 100))
	}
	_ = table.Flush()
	for line := range strings.Lines(text.String() + "\n") {
		fmt.Fprintln(a.stdout, strings.TrimRight(line, " \n"))
	}
}
