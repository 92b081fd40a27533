package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/packs"
	"github.com/basisd/basisd/internal/process/launch"
)

// This file has the rules that grant. They are asked last, and only about a call that every other
// hook lets pass. So a grant is about the input that runs, and never stands beside a denial or a question.

// Grants reports whether a rule or a pack is one that grants.
func Grants(h hooks.Hook) bool {
	if pack, ok := packs.Find(h.Pack); ok {
		return pack.Grants()
	}
	return h.Decision == hooks.Grant
}

// checkGrant makes a granting rule an entry that needs consent, and refuses the keys that it would ignore.
func (p *Participant) checkGrant(h hooks.Hook, faults *conf.Faults) {
	if p.grants = Grants(h); !p.grants {
		return
	}
	for _, key := range []struct {
		name  string
		given bool
	}{
		{"on_failure", h.OnFailure != ""}, {"instead", h.Instead != ""}, {"remember", h.Remember != ""},
		{"set", len(h.Set) > 0}, {"clear", len(h.Clear) > 0}, {"limit", h.Limit != hooks.Limit{}},
	} {
		if key.given {
			faults.Add(key.name, "this does not go with a grant, which stops nothing and remembers nothing: remove it")
		}
	}
	if !p.monitor {
		p.program.Kind, p.program.Terms = launch.Grant, slices.Concat(
			launch.Term("pack", h.Pack, h.Pack != ""), launch.Term("except", h.Except, len(h.Except) > 0),
			launch.Term("when", h.When, h.When != ""), launch.Term("tools", h.Tools, h.Tools != nil))
	}
}

// mayGrant says why the participant's grant does not count, if it does not.
func (p *Participant) mayGrant() error {
	err := p.site.Permit(p.program)
	if err == nil && p.site.Package != nil {
		err = p.site.Package.Check()
	}
	if err != nil {
		return fmt.Errorf("it grants nothing, because %w", err)
	}
	return nil
}

// grant asks the granting rules, until one does.
func (h *evaluation) grant(ctx context.Context, asked Chain) {
	if slices.ContainsFunc(h.Steps, func(s hooks.Step) bool { return s.Decision == hooks.Failed && !s.Monitor }) {
		return // with a guard out of order, the agent's prompt is all that is left
	}
	h.request.Recheck = false
	for _, p := range asked {
		if !p.grants || h.Decision != hooks.Allow || h.GrantedBy != "" {
			continue
		}
		a, step := p.consult(ctx, h.request)
		if h.Steps = append(h.Steps, step); a.Decision == hooks.Grant {
			h.GrantedBy = step.Hook
		}
	}
}
