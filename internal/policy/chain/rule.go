package chain

import (
	"cmp"
	"context"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/internal/policy/rule"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
)

// ruleHook asks a rule.
type ruleHook struct {
	rule    *rule.Rule
	answer  reply // when it holds
	folders func() []string
}

func (h ruleHook) ask(_ context.Context, r Request) (reply, error) {
	if r.facts.Folders = h.folders; r.Event == hooks.PostToolUse {
		r.facts.SetResult(r.Output, r.IsError)
	}
	holds, err := h.rule.Holds(r.facts)
	if err != nil || !holds {
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, err
	}
	return h.answer, nil
}

func newRuleHook(site launch.Site, h hooks.Hook, faults *conf.Faults) ruleHook {
	if h.Event == hooks.PostToolUse {
		conf.OneOf(faults, "decision", h.Decision, hooks.Deny)
	}
	conf.OneOf(faults, "decision", h.Decision, hooks.Deny, hooks.Ask)
	compiled, err := rule.Compile(h.When)
	if err != nil {
		faults.Add("when", "%v", err)
	} else if compiled.NeedsResult && h.Event != hooks.PostToolUse {
		faults.Add("when", `output and is_error are known only after the call: add "event": "post_tool_use"`)
	}
	return ruleHook{compiled, reply{Answer: hooks.Answer{Decision: cmp.Or(h.Decision, hooks.Deny), Reason: h.Reason}}, ownFolders(site)}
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
