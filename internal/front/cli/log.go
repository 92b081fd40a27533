package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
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

func (f logFlags) keeps(c audit.Call) bool {
	return (f.agent == "" || strings.EqualFold(c.Agent, f.agent)) && (f.tool == "" || strings.EqualFold(c.Tool, f.tool)) &&
		(f.session == "" || c.Session == f.session) && (!f.denied || wasDenied(c))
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
	c.Flags().BoolVar(&f.all, "all", false, "every workspace, not just this one")
	c.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on to show calls as they end")
	c.Flags().StringVar(&f.tenant, "tenant", "", "the calls of the sessions of the tenant with this `ID`; yours are dev's")
	c.Flags().StringVar(&f.since, "since", "", sinceUsage)
	c.Flags().StringVar(&f.agent, "agent", "", "only the calls of the agent with this `NAME`")
	c.Flags().StringVar(&f.tool, "tool", "", "only the calls to the tool with this `NAME`")
	c.Flags().StringVar(&f.session, "session", "", "only the calls in the session with this `ID`")
	c.AddCommand(a.logVerifyCommand(), a.logShipCommand())
	return c
}

func (a *app) showLog(ctx context.Context, f logFlags) error {
	reader, root, err := a.logReader(f.since)
	if err != nil {
		return err
	}
	dirs := []string{reader.Dir}
	if f.tenant != "" {
		dirs, root = tenancy.Logs(filepath.Dir(reader.Dir), f.tenant), ""
	}
	shown := 0
	reader.Emit = func(c audit.Call) error {
		if !f.all && root != "" && c.Workspace != root || !f.keeps(c) {
			return ctx.Err()
		}
		shown++
		if f.asJSON {
			return cmp.Or(printJSON(c), ctx.Err())
		}
		_, err := fmt.Fprintln(a.stdout, logLine(c, f.all))
		return cmp.Or(err, ctx.Err())
	}
	var readers []*audit.Reader
	for _, dir := range dirs {
		readers = append(readers, &audit.Reader{Dir: dir, Since: reader.Since, Emit: reader.Emit})
	}
	if f.follow {
		return follow(ctx, readers)
	}
	for _, r := range readers {
		if err := r.ReadAll(); err != nil {
			return err
		}
		if r.Damaged > 0 {
			a.log.Warn(fmt.Sprintf("%s in %s could not be read", plural.Count(r.Damaged, "line"), r.Dir))
		}
	}
	if shown == 0 && !f.asJSON {
		fmt.Fprintln(a.stderr, "No calls match.")
	}
	return nil
}

// wasDenied also counts a call that ran, and whose output a hook withheld.
func wasDenied(c audit.Call) bool {
	if n := len(c.Steps); n > 0 && c.Steps[n-1].Event == string(hooks.PostToolUse) && c.Steps[n-1].By == c.DecidedBy {
		return c.Steps[n-1].Decision == string(hooks.Deny) || c.Steps[n-1].Decision == string(hooks.Failed)
	}
	return c.Outcome == string(host.Denied)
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
	if text == "" {
		return time.Time{}, nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usagef("--since %q: use a span such as 90m or 7d, a date such as 2026-01-31, or an RFC 3339 time", text)
}
