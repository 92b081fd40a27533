package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/questions"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/text/plain"
)

func (a *app) approveCommand() *cobra.Command {
	var forget bool
	c := &cobra.Command{
		Use:   "approve [CODE]",
		Short: "List the calls that wait for a person, or answer one",
		Long: `When a hook asks and the agent cannot ask you, the call is denied with a code.
This shows you that call, and asks. After a yes, the same call passes once, if
the agent makes it again within an hour. It works only at a terminal of your own.`,
		Example: "  basisd approve\n  basisd approve K7M2QX\n  basisd approve --forget",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			dataDir, err := folders.Data()
			switch {
			case err != nil:
				return err
			case forget && len(args) > 0:
				return usagef("--forget takes no code: to refuse a call, run basisd approve CODE and answer no")
			case forget:
				return a.forget(dataDir)
			case len(args) == 0:
				return a.listWaiting(questions.In(dataDir).List())
			}
			return a.answer(c.Context(), questions.In(dataDir), strings.ToUpper(args[0]))
		},
	}
	c.Flags().BoolVar(&forget, "forget", false, "drop this workspace's remembered answers, marks and counts, and the calls that wait")
	return c
}

func (a *app) listWaiting(list []questions.Question) error {
	if len(list) == 0 {
		fmt.Fprintln(a.stderr, "No call is waiting.")
		return nil
	}
	table := tabwriter.NewWriter(dataOut(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CODE\tASKED\tAGENT\tTOOL\tHOOK\tWORKSPACE\tINPUT")
	for _, q := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", q.Code, q.Asked.Local().Format(time.TimeOnly),
			plain.Cut(q.Agent, 30), plain.Cut(q.Tool, 40), plain.Line(q.Hook), plain.Line(q.Workspace), plain.Cut(string(q.Input), 80))
	}
	return table.Flush()
}

// answer shows the call itself, since the code has come by way of the agent, which may have said anything of it.
func (a *app) answer(ctx context.Context, folder questions.Folder, code string) error {
	list := folder.List()
	i := slices.IndexFunc(list, func(q questions.Question) bool { return q.Code == code })
	if i < 0 {
		return questions.ErrNoQuestion
	}
	q := list[i]
	fmt.Fprintf(a.stderr, "From %s, in %s\n", plain.Cut(q.Agent, 80), plain.Line(q.Dir))
	yes, err := a.askAtTerminal(ctx, host.Approval{Tool: q.Tool, Input: q.Input, Action: q.Action, AskedBy: q.Hook, Reason: q.Reason})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return fmt.Errorf("nothing was approved: %w", err)
	}
	if err := folder.Answer(code, yes, audit.User()); err != nil {
		return err
	} else if !yes {
		return errors.New("the call was refused")
	}
	fmt.Fprintln(a.stdout, "Approved. Tell the agent to make the same call again.")
	return nil
}

func (a *app) forget(dataDir string) error {
	if name := agentAbove(); name != "" {
		return fmt.Errorf("nothing was forgotten: %s is set, so an agent has started this; run it in a terminal of your own", name)
	} else if !isTerminal(os.Stderr) { // most agents run their commands without one
		return errors.New("nothing was forgotten: run it in a terminal of your own")
	}
	root, err := a.findRoot()
	if err != nil {
		return err
	}
	if err := errors.Join(state.OnDisk(dataDir, root).Forget(), questions.In(dataDir).Forget(root)); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "The hooks of %s remember nothing now.\n", plain.Line(root))
	return nil
}
