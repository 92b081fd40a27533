package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plain"
)

func logLine(c audit.Call, withWorkspace bool) string {
	line := fmt.Sprintf("%s  %-11s  ", c.Time.Local().Format(time.DateTime), c.Outcome)
	if withWorkspace {
		line += plain.Line(c.Workspace) + "  "
	}
	line += fmt.Sprintf("%s  %s %s", plain.Cut(c.Agent, 24), plain.Cut(c.Tool, 64), plain.Cut(string(c.Input), 80))
	if c.FinalInput != nil {
		line += " -> " + plain.Cut(string(c.FinalInput), 80)
	}
	if why := strings.TrimPrefix(c.DecidedBy+": "+c.Reason, ": "); why != "" {
		line += "  [" + plain.Cut(why, 120) + "]"
	}
	for _, s := range c.Steps {
		if s.Monitor && s.Decision != string(hooks.Allow) {
			line += fmt.Sprintf("  [monitored: %s by %s]", plain.Line(s.Decision), plain.Cut(s.By, 64))
		} else if s.Decision == string(hooks.Grant) && c.DecidedBy == "" {
			line += fmt.Sprintf("  [granted by %s]", plain.Cut(s.By, 64))
		} else if s.Changed {
			line += fmt.Sprintf("  [%s: %s]", plain.Cut(s.By, 64), plain.Cut(s.Reason, 80))
		}
	}
	if a := c.Approval; a != nil {
		line += "  [" + approvalWords(*a) + "]"
	}
	if c.Ran != "" {
		line += "  [ran: " + plain.Cut(c.Ran, 16) + "]"
	}
	return line
}

func approvalWords(a audit.Approval) string {
	answer, user := "approved", plain.Cut(a.User, 64)
	if a.Answer != audit.Yes {
		answer = "refused"
	}
	switch a.By {
	case audit.ByFlag:
		return answer + " by a flag"
	case audit.ByMemory:
		return answer + " earlier in the session"
	case audit.ByAgent:
		return answer + " at the agent's prompt"
	}
	return answer + " by " + cmp.Or(user, "a person")
}
