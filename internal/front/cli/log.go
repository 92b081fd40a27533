package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plural"
)

const (
	followInterval = 200 * time.Millisecond
	sinceUsage     = "only calls since `T`: 90m, 7d, 2026-01-31 or an RFC 3339 time"
)

type logFlags struct {
	asJSON, denied, all, follow bool
	since, tenant               string
	agent, tool, session        string
}

// register adds the flags that choose calls, for the log and for its report.
func (f *logFlags) register(c *cobra.Command, since string) {
	c.Flags().BoolVar(&f.all, "all", false, "every workspace, not just this one")
	c.Flags().StringVar(&f.tenant, "tenant", "", "the calls of the sessions of the tenant with this `ID`; yours are dev's")
	c.Flags().StringVar(&f.since, "since", since, sinceUsage)
	c.Flags().StringVar(&f.agent, "agent", "", "only the calls of the agent with this `NAME`")
	c.Flags().StringVar(&f.tool, "tool", "", "only the calls to the tool with this `NAME`")
	c.Flags().StringVar(&f.session, "session", "", "only the calls in the session with this `ID`")
}

func (f logFlags) keeps(c audit.Call) bool {
	return (f.agent == "" || strings.EqualFold(c.Agent, f.agent)) && (f.tool == "" || strings.EqualFold(c.Tool, f.tool)) &&
		(f.session == "" || c.Session == f.session) && (!f.denied || c.Facts().Denied)
}

func (a *app) logCommand() *cobra.Command {
	var f logFlags
	c := &cobra.Command{
		Use:     "log",
		Short:   "Show the audit log",
		Long:    "Shows this workspace's calls, oldest first: who made each, how it ended, and who decided.",
		Example: "  basisd log --denied --since 2h\n  basisd log --all --json -f",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.showLog(c.Context(), f) },
	}
	c.Flags().BoolVar(&f.asJSON, "json", false, "print each call as a line of JSON, with every hook's answer")
	c.Flags().BoolVar(&f.denied, "denied", false, "only the calls that were denied, or whose output was withheld")
	c.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on to show calls as they end")
	f.register(c, "")
	c.AddCommand(a.logReportCommand(), a.logVerifyCommand(), a.logShipCommand())
	return c
}

func (a *app) showLog(ctx context.Context, f logFlags) error {
	shown := 0
	readers, err := a.logReaders(ctx, f, func(c audit.Call) error {
		if shown++; f.asJSON {
			return printJSON(c)
		}
		_, err := fmt.Fprintln(a.stdout, logLine(c, f.all))
		return err
	})
	if err != nil {
		return err
	} else if f.follow {
		return follow(ctx, readers)
	}
	if err = a.readLogs(readers); err == nil && shown == 0 && !f.asJSON {
		fmt.Fprintln(a.stderr, "No calls match.")
	}
	return err
}

// logReaders returns a reader of each log that the flags mean, which emits the calls that they choose.
func (a *app) logReaders(ctx context.Context, f logFlags, emit func(audit.Call) error) (readers []*audit.Reader, _ error) {
	own, root, err := a.logReader(f.since)
	if err != nil {
		return nil, err
	}
	dirs := []string{own.Dir}
	if f.tenant != "" {
		dirs, root = tenancy.Logs(filepath.Dir(own.Dir), f.tenant), ""
	}
	for _, dir := range dirs {
		readers = append(readers, &audit.Reader{Dir: dir, Since: own.Since, Emit: func(c audit.Call) error {
			if !f.all && root != "" && c.Workspace != root || !f.keeps(c) {
				return ctx.Err()
			}
			return cmp.Or(emit(c), ctx.Err())
		}})
	}
	return readers, nil
}

func (a *app) readLogs(readers []*audit.Reader) error {
	for _, r := range readers {
		if err := r.ReadAll(); err != nil {
			return err
		}
		if r.Damaged > 0 {
			a.log.Warn(fmt.Sprintf("%s in %s could not be read", plural.Count(r.Damaged, "line"), r.Dir))
		}
	}
	return nil
}

// logReader returns a reader of the log, and the root of the workspace that the command line means.
func (a *app) logReader(since string) (*audit.Reader, string, error) {
	from, err := parseSince(since, time.Now())
	if err != nil {
		return nil, "", err
	}
	dataDir, err := folders.Data()
	if err != nil {
		return nil, "", err
	}
	root, err := a.findRoot()
	return &audit.Reader{Dir: audit.Dir(dataDir), Since: from}, root, err
}

func follow(ctx context.Context, readers []*audit.Reader) error {
	for {
		for _, reader := range readers {
			if err := reader.Poll(); err != nil && ctx.Err() == nil {
				return err
			}
		}
		select {
		case <-time.After(followInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

func parseSince(text string, now time.Time) (time.Time, error) {
	since, err := audit.ParseTime(text, now)
	if err != nil {
		return since, usagef("--since %v", err)
	}
	return since, nil
}
