package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
)

func (a *app) logReportCommand() *cobra.Command {
	var f logFlags
	c := &cobra.Command{
		Use:   "report",
		Short: "Sum up the audit log",
		Long: `Counts this workspace's calls by agent, the rules that fired, what monitored rules would
have stopped, and who answered questions. It also lists the rules that never fired.`,
		Example: "  basisd log report\n  basisd log report --all --since 30d --json",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.reportLog(c.Context(), f) },
	}
	f.register(c, "7d")
	c.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
	return c
}

func (a *app) reportLog(ctx context.Context, f logFlags) error {
	var tally audit.Tally
	readers, err := a.logReaders(ctx, f, func(c audit.Call) error {
		tally.Add(c.Facts(), 1, c.Time)
		return nil
	})
	if err == nil {
		err = a.readLogs(readers)
	}
	if err != nil {
		return err
	}
	if f.tenant != "" {
		fmt.Fprintln(a.stderr, "This counts only the tenant's sessions. Calls that were shipped to it are in the console's report.")
	}
	rules := map[string][]string{}
	for _, r := range readers {
		maps.Copy(rules, r.Rules)
	}
	summary := tally.Summary(rules)
	if f.asJSON {
		return printJSON(summary)
	}
	return printSummary(dataOut(), summary, f.since)
}

func printSummary(to io.Writer, s audit.Summary, since string) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if since != "" {
		since = " since " + plain.Line(since)
	}
	fmt.Fprintf(table, "%s%s, %d denied or withheld.\n", plural.Count(s.Calls, "call"), since, s.Denied)
	heading := func(rows int, text string) {
		if rows > 0 {
			fmt.Fprintf(table, "\n%s\n", text)
		}
	}
	heading(len(s.Agents), "AGENT\tCALLS\tDENIED")
	for _, a := range s.Agents {
		fmt.Fprintf(table, "%s\t%d\t%d\n", plain.Cut(a.Agent, 64), a.Calls, a.Denied)
	}
	rules := func(counts []audit.RuleCount, text string) {
		heading(len(counts), text)
		for _, r := range counts {
			fmt.Fprintf(table, "%s\t%s\t%d\n", plain.Cut(r.Rule, 64), plain.Cut(r.Decision, 24), r.Calls)
		}
	}
	rules(s.Rules, "RULE\tANSWERED\tCALLS")
	rules(s.Monitored, "MONITORED RULE\tWOULD ANSWER\tCALLS")
	heading(len(s.Approvals), "APPROVER\tANSWERED\tCALLS")
	for _, a := range s.Approvals {
		fmt.Fprintf(table, "%s\t%s\t%d\n", plain.Cut(strings.TrimSuffix(a.By+": "+a.User, ": "), 64), plain.Cut(a.Answer, 24), a.Calls)
	}
	heading(len(s.NeverFired), "NEVER FIRED")
	for _, name := range s.NeverFired {
		fmt.Fprintln(table, plain.Cut(name, 64))
	}
	return table.Flush()
}
