package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
)

func (a *app) replayCommand() *cobra.Command {
	r := replayer{app: a}
	var since string
	c := &cobra.Command{
		Use:     "replay",
		Short:   "Show which logged calls today's hooks would decide differently",
		Long:    "Puts this workspace's logged calls to the hooks as they are now. No tool runs, and nothing is logged.",
		Example: "  basisd policy replay\n  basisd policy replay --since 7d --json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			reader, _, err := a.logReader(since)
			if err != nil {
				return err
			}
			return a.judging(c.Context(), func(_ place, w *host.Workspace) error { return r.replay(c.Context(), w, reader) })
		},
	}
	c.Flags().StringVar(&since, "since", "", sinceUsage)
	c.Flags().BoolVar(&r.asJSON, "json", false, "print each changed or skipped call as a line of JSON")
	return c
}

type replayer struct {
	*app
	asJSON bool
	most   int             // calls to print, or zero for all; with a limit, skipped ones are only counted
	today  *trial.Replayer // if set, a call on which it agrees with the new policy has not changed
	whole  bool            // the new plugins may start, so a tool that only today has is gone

	replayed, changed, skipped int
}

func (r *replayer) replay(ctx context.Context, w *host.Workspace, reader *audit.Reader) error {
	began := time.Now() // so that a busy server's new calls do not keep us going
	policy := trial.Replayer{Workspace: w}
	reader.Emit = func(c audit.Call) error {
		if c.Workspace != w.Root() || c.Time.After(began) {
			return ctx.Err()
		}
		then, now, err := policy.Replay(ctx, c)
		detail, today := trial.Describe(now), r.decisionToday(ctx, c)
		if _, unknown := errors.AsType[*host.UnknownToolError](err); unknown && r.whole && today != "" {
			now.Decision, detail, err = "unknown", "its tool is gone", nil
		}
		switch {
		case ctx.Err() != nil || errors.Is(err, trial.ErrNotJudged):
			return ctx.Err()
		case err != nil:
			if r.skipped++; r.most > 0 {
				return nil
			}
			return r.print(c, then, "skipped", err.Error())
		}
		r.replayed++
		if now.Decision == then || now.Decision == today {
			return nil
		}
		if r.changed++; r.most > 0 && r.changed > r.most {
			return nil
		}
		return r.print(c, then, now.Decision, detail)
	}
	if err := reader.ReadAll(); err != nil || r.asJSON {
		return err
	}
	fmt.Fprintf(r.stdout, "%s replayed: %d would be decided differently. %d skipped.\n",
		plural.Count(r.replayed, "call"), r.changed, r.skipped)
	return nil
}

// decisionToday is "" if that is not known.
func (r *replayer) decisionToday(ctx context.Context, c audit.Call) hooks.Decision {
	if r.today == nil {
		return ""
	}
	switch _, verdict, err := r.today.Replay(ctx, c); {
	case err != nil:
		return ""
	case verdict.Failed:
		return hooks.Failed
	default:
		return verdict.Decision
	}
}

func (r *replayer) print(c audit.Call, then, now hooks.Decision, detail string) error {
	if r.asJSON {
		return printJSON(map[string]any{
			"id": c.ID, "time": c.Time, "agent": c.Agent, "tool": c.Tool, "input": c.Input, "was": then, "now": now, "detail": detail,
		})
	}
	if now == "skipped" {
		detail = "skipped: " + detail
	}
	_, err := fmt.Fprintf(r.stdout, "%s  %s  %s %s\n    was %s, now %s\n",
		c.Time.Local().Format(time.DateTime), plain.Cut(c.Agent, 24), plain.Cut(c.Tool, 64), plain.Cut(string(c.Input), 80),
		then, plain.Cut(detail, 200))
	return err
}
