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

// judge asks a rule.
type judge struct {
	rule    *rule.Rule
	answer  reply // when it holds
	folders func() []string
}

func (j judge) ask(_ context.Context, r Request) (reply, error) {
	r.facts.Folders = j.folders
	holds, err := j.rule.Holds(r.facts)
	if err != nil || !holds {
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, err
	}
	return j.answer, nil
}

func newJudge(site launch.Site, h hooks.Hook, faults *conf.Faults) judge {
	if h.Event == hooks.PostToolUse {
		conf.OneOf(faults, "decision", h.Decision, hooks.Deny)
	}
	conf.OneOf(faults, "decision", h.Decision, hooks.Deny, hooks.Ask)
	compiled, err := rule.Compile(h.When)
	if err != nil {
		faults.Add("when", "%v", err)
	}
	folders := func() []string { return action.Of(tool.Plan{Writes: site.Folders}, site.Root).Writes }
	return judge{compiled, reply{Answer: hooks.Answer{Decision: cmp.Or(h.Decision, hooks.Deny), Reason: h.Reason}}, folders}
}
