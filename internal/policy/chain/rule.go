package chain

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/internal/policy/rule"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/tool"
)

// ruleHook asks a rule.
type ruleHook struct {
	rule    *rule.Rule
	answer  reply // when it holds
	change  state.Change
	folders func() []string
}

func (h ruleHook) ask(_ context.Context, r Request) (reply, error) {
	if r.facts.Folders = h.folders; r.Event == hooks.PostToolUse {
		r.facts.SetResult(r.Output, r.IsError)
	}
	if h.rule.NeedsState && r.stateErr != nil {
		return reply{}, r.stateErr
	}
	r.facts.SetState(r.Marks, r.Repeats)
	holds, err := h.rule.Holds(r.facts)
	if err != nil || !holds {
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, err
	}
	a := h.answer
	if changes(h.change) {
		if a.change = &h.change; r.stateErr != nil {
			return reply{}, r.stateErr
		}
	}
	if h.change.Calls > 0 {
		const format = "%s The limit of %s in %s is reached, for another %s."
		wait := r.state.Wait(h.change)
		a.Reason = fmt.Sprintf(format, a.Reason, plural.Count(h.change.Calls, "call"), short(h.change.Per), short(wait+time.Second-1))
		if a.Reason = strings.TrimSpace(a.Reason); wait <= 0 {
			a.Answer = hooks.Answer{Decision: hooks.Allow}
		}
	}
	return a, nil
}

// short writes a time in whole seconds, as 1h and not as 1h0m0s.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Truncate(time.Second).String())
}

func newRuleHook(p *Participant, h hooks.Hook, faults *conf.Faults) ruleHook {
	if h.Event == hooks.PostToolUse {
		conf.OneOf(faults, "decision", h.Decision, hooks.Deny)
	}
	conf.OneOf(faults, "decision", h.Decision, hooks.Deny, hooks.Ask, hooks.Grant)
	compiled, err := compile(p.site, h.When)
	if err != nil {
		faults.Add("when", "%v", err)
	} else if compiled.NeedsResult && h.Event != hooks.PostToolUse {
		faults.Add("when", `output and is_error are known only after the call: add "event": "post_tool_use"`)
	}
	answer := hooks.Answer{Decision: cmp.Or(h.Decision, hooks.Deny), Reason: h.Reason}
	if h.Decision == "" && len(h.Set)+len(h.Clear) > 0 && h.Limit.Calls == 0 {
		answer = hooks.Answer{Decision: hooks.Allow}
	}
	return ruleHook{compiled, reply{Answer: answer}, changeOf(h, p.program.Origin), ownFolders(p.site)}
}

// isRule reports whether the participant only tests for something, in this process, so that its Allow means that it found nothing.
func (p *Participant) isRule() bool {
	switch p.asker.(type) {
	case ruleHook, pack, redactor:
		return true
	}
	return false
}

func ownFolders(site launch.Site) func() []string {
	return func() []string { return action.Of(tool.Plan{Writes: site.Folders}, site.Root).Writes }
}
