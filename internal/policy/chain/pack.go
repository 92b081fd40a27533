package chain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/packs"
	"github.com/basisd/basisd/internal/text/spell"
)

// pack asks the rules of a built-in pack, and answers for the one that decides: the first to deny or grant, or else the first to ask.
type pack struct {
	name    string
	rules   []packs.Rule
	folders func() []string
}

func (k pack) ask(_ context.Context, r Request) (reply, error) {
	r.facts.Folders = k.folders
	a := reply{Answer: hooks.Answer{Decision: hooks.Allow}}
	for _, rule := range k.rules {
		holds, err := rule.When.Holds(r.facts)
		switch {
		case err != nil:
			return reply{}, fmt.Errorf("in its rule %q: %w", rule.Name, err)
		case !holds:
		case rule.Decision != hooks.Ask:
			return reply{Answer: hooks.Answer{Decision: rule.Decision, Reason: rule.Reason}, rule: rule.Name}, nil
		case a.Decision == hooks.Allow:
			a = reply{Answer: hooks.Answer{Decision: hooks.Ask, Reason: rule.Reason}, rule: rule.Name}
		default: // one answer settles them all, so show them all
			a.Reason += " " + rule.Reason
		}
	}
	return a, nil
}

func newPack(p *Participant, h hooks.Hook, faults *conf.Faults) pack {
	k := pack{name: h.Pack, folders: ownFolders(p.site)}
	if p.grants {
		conf.OneOf(faults, "decision", h.Decision, hooks.Grant)
	} else {
		conf.OneOf(faults, "decision", h.Decision, hooks.Deny, hooks.Ask)
	}
	conf.OneOf(faults, "event", h.Event, hooks.PreToolUse)
	found, ok := packs.Find(h.Pack)
	if !ok {
		faults.Add("pack", "there is no pack %.64q: %s", h.Pack, spell.Hint(h.Pack, packs.Names()))
		return k
	}
	p.digest += found.Digest
	var names, except []string
	for _, name := range h.Except {
		except = append(except, strings.TrimPrefix(name, h.Pack+"/"))
	}
	for _, rule := range found.Rules {
		if names = append(names, rule.Name); !slices.Contains(except, rule.Name) {
			rule.Decision = cmp.Or(h.Decision, rule.Decision, hooks.Deny)
			k.rules = append(k.rules, rule)
		}
	}
	for _, name := range except {
		if !slices.Contains(names, name) {
			faults.Add("except", "the pack %q has no rule %.64q: %s", h.Pack, name, spell.Hint(name, names))
		}
	}
	return k
}

// Packs names the built-in pack that the participant is, if it is one.
func (p *Participant) Packs() []string {
	if k, ok := p.asker.(pack); ok {
		return []string{k.name}
	}
	return nil
}
