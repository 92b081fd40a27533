package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/policy/secret"
	"github.com/basisd/basisd/internal/store/audit"
)

// ErrNotJudged is a logged call on which the hooks gave no word to compare with.
var ErrNotJudged = errors.New("it never came before the hooks")

// Replayer judges logged calls again, in their order, and builds the marks and counts up as it goes.
type Replayer struct {
	*host.Workspace
	rehearsal host.Rehearsal
}

// Replay also returns what the hooks said of the call at the time.
func (w *Replayer) Replay(ctx context.Context, c audit.Call) (then hooks.Decision, now hooks.Verdict, err error) {
	if then = decisionOf(c); then == "" {
		return "", now, ErrNotJudged
	}
	if then == hooks.Deny && isAccident(c) {
		return then, now, errors.New("it was denied only because a hook failed, or the workspace did not open")
	}
	if c.InputSHA256 != "" {
		return then, now, errors.New("its input was too long for the log to keep")
	}
	if c.Masked {
		c.Input = []byte(secret.StandIn(string(c.Input)))
	}
	// Of a call that did not run, or that its agent has not reported on, the log has no outcome.
	w.rehearsal.At, w.rehearsal.Refused, w.rehearsal.Outcome = c.Time, c.Outcome == string(host.Denied) || neverApproved(c), host.OK
	if c.Outcome == string(host.Failed) || c.Outcome == audit.Interrupted || c.Ran == "error" {
		w.rehearsal.Outcome = host.Failed
	}
	request := host.Request{Agent: c.Agent, Session: c.Session, Tool: c.Tool, Input: c.Input, Rehearsal: &w.rehearsal}
	if c.Foreign != nil {
		use, own := agents.Use{Tool: c.Tool, Input: c.Input, Dir: c.Foreign.Dir}, agents.Tool{}
		if strings.HasPrefix(c.Foreign.Like, "mcp__") { // some agents say more of a tool than its name
			use.Tool = c.Foreign.Like
		}
		if a := agents.Find(c.Agent); a != nil {
			own = a.Describe(use)
		}
		own.Like = cmp.Or(own.Like, c.Foreign.Like)
		request.Foreign = Foreign(own, use.Dir)
	}
	now, err = w.Decide(ctx, request)
	// The log seldom shows what a person told their agent, so a remembered yes is no difference between the policies.
	if then == hooks.Ask && now.Decision == hooks.Allow && slices.ContainsFunc(now.Steps, isRemembered) {
		now.Decision = hooks.Ask
	}
	if err == nil && c.Masked && now.Decision == hooks.Allow && then != hooks.Allow {
		err = errors.New("the log has its input with a secret masked, and that may be what a hook objected to")
	}
	return then, now, err
}

// neverApproved reports a call that got a no, or whose wait for an answer did not end.
func neverApproved(c audit.Call) bool {
	if c.Approval != nil {
		return c.Approval.Answer == audit.No
	}
	return c.Outcome != string(host.Delegated) && c.Decision != string(hooks.Allow)
}

func isRemembered(s hooks.Step) bool { return s.Reason == chain.Remembered }

// isAccident reports whether a call was denied with no hook having said so.
func isAccident(c audit.Call) bool {
	return c.DecidedBy == "" || slices.ContainsFunc(c.Steps, func(s audit.Step) bool {
		return s.By == c.DecidedBy && s.Decision == string(hooks.Failed)
	})
}

// decisionOf is the hooks' word before the call, apart from what a person then made of it.
func decisionOf(c audit.Call) hooks.Decision {
	has := func(event hooks.Event) bool {
		return slices.ContainsFunc(c.Steps, func(s audit.Step) bool { return s.Event == string(event) })
	}
	switch {
	case has("approval"):
		return hooks.Ask
	case has("confirmation"): // which only a call that the hooks allowed gets to
		return hooks.Allow
	case c.Tool == "", has(audit.Refusal): // the request could not be read; a later answer about a call
		return ""
	case c.Outcome == audit.Interrupted && c.DecidedBy != "" && c.Decision == string(hooks.Deny): // basisd died while it waited
		return hooks.Ask
	case c.Outcome == string(host.Denied):
		return hooks.Deny
	case c.Decision == string(hooks.Deny), c.Foreign != nil && (has(hooks.PostToolUse) || has(audit.Delivery)): // a changed output
		return ""
	}
	return hooks.Decision(c.Decision)
}
