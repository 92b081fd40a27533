package chain

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/basisd/basisd/internal/text/spell"
)

var testedMark = regexp.MustCompile(`["']([\w-]+)["']\s+in\s+marks\b`)

// CheckMarks reports a mark that one of the chain's rules tests or clears, and that none sets for it.
func (c Chain) CheckMarks(p *Participant) error {
	h, _ := p.asker.(ruleHook)
	if h.rule == nil || !p.needsState() {
		return nil
	}
	var visible, inScope []string
	for _, other := range c {
		setter, _ := other.asker.(ruleHook)
		s, own := setter.change, h.change
		if own.Untrusted || !s.Untrusted {
			visible = append(visible, s.Set...)
		}
		if s.Untrusted == own.Untrusted && s.Workspace == own.Workspace {
			inScope = append(inScope, s.Set...)
		}
	}
	named := slices.Clone(h.change.Clear)
	for _, match := range testedMark.FindAllStringSubmatch(h.rule.Text, -1) {
		named = append(named, match[1])
	}
	for _, mark := range named {
		switch set, meant := slices.Contains(visible, mark), spell.Closest(mark, visible); {
		case !set && meant != "":
			return fmt.Errorf("no rule sets the mark %q; did you mean %q?", mark, meant)
		case !set:
			return fmt.Errorf("no rule sets the mark %q where this one could see it", mark)
		case slices.Contains(h.change.Clear, mark) && !slices.Contains(inScope, mark):
			return fmt.Errorf(`it never clears %q, which is set elsewhere: give both rules the same "scope", and the same file`, mark)
		}
	}
	return nil
}
