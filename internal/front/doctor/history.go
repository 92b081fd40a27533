package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
)

// How much of the log is looked at.
const (
	recentDays  = 30
	recentCalls = 10_000
)

// history is what the log says of one agent's own tools in the workspace.
type history struct {
	last    time.Time
	unknown []string
}

func (w Workspace) histories(ctx context.Context) (map[string]history, error) {
	var calls []audit.Call
	for c, err := range audit.Recent(audit.Dir(w.DataDir), time.Now().AddDate(0, 0, -recentDays)) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		} else if c.Workspace != w.Root || c.Foreign == nil {
			continue
		}
		if calls = append(calls, c); len(calls) == recentCalls {
			break
		}
	}
	all := map[string]history{}
	for _, c := range slices.Backward(calls) {
		h, a := all[c.Agent], agents.Find(c.Agent)
		if a != nil && c.Tool != "" && !a.Knows(c.Tool) && !strings.HasPrefix(c.Foreign.Like, "mcp__") &&
			!slices.Contains(h.unknown, c.Tool) {
			h.unknown = append(h.unknown, c.Tool)
		}
		h.last = c.Time
		all[c.Agent] = h
	}
	return all, nil
}

func (h history) checks(a *agents.Agent) []Check {
	if h.last.IsZero() {
		detail := fmt.Sprintf("it has not asked about a call here in %d days", recentDays)
		return []Check{{"last call", Warning, detail, fmt.Sprintf("have %s run a command, and run `basisd doctor` again", a.Title)}}
	}
	tools := Check{"tools", OK, "basisd knows every tool that it has called", ""}
	if h.unknown != nil {
		detail := "these are judged only by the look of their input: " + plain.Line(strings.Join(h.unknown, ", "))
		mend := fmt.Sprintf("basisd policy explain --agent %s TOOL INPUT shows what rules see of one", a.Name)
		tools = Check{"tools", Warning, detail, mend}
	}
	return []Check{{"last call", OK, h.last.Local().Format(time.DateTime), ""}, tools}
}
