package loop

import (
	"cmp"
	"fmt"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/text/spell"
)

// Bundle is a kind of agent.
type Bundle struct {
	Name, Description, Prompt string
	Offers                    func(tool string) bool
	Budget                    agent.Budget
}

func (s *Setup) findBundle(name string) (Bundle, error) {
	var names []string
	for _, b := range s.Bundles {
		if names = append(names, b.Name); b.Name == name {
			return b, nil
		}
	}
	return Bundle{}, fmt.Errorf("there is no bundle %.80q: %s", name, spell.Hint(name, names))
}

// become makes the worker an agent of that kind. Its roster and its budget can only shrink.
func (w *worker) become(b Bundle) {
	inherited := w.offers
	w.bundle, w.offers = b, func(name string) bool { return inherited(name) && b.Offers(name) }
	w.account.Budget = tightest(w.account.Budget, b.Budget)
}

// tightest returns the tighter of each bound.
func tightest(b, c agent.Budget) agent.Budget {
	return agent.Budget{
		Time: tighter(b.Time, c.Time), ToolCalls: tighter(b.ToolCalls, c.ToolCalls),
		Tokens: tighter(b.Tokens, c.Tokens), Steps: tighter(b.Steps, c.Steps),
	}
}

func tighter[N ~int | ~int64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// spawnChoices ends the description of spawn with what this workspace lets it start.
func (s *Setup) spawnChoices() (text string) {
	if s.NoRoles {
		text = " A role cannot be given here."
	}
	if len(s.Bundles) > 0 {
		text += "\nThe bundles:"
	}
	for _, b := range s.Bundles {
		text += fmt.Sprintf("\n- %s: %.300s", b.Name, b.Description)
	}
	return text
}
