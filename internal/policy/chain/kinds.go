package chain

import (
	"context"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
)

// asker is a kind of hook: a way of getting an answer. Its errors complete the sentence "it …".
// Matching, failing closed and the log are the same for all of them.
type asker interface {
	ask(ctx context.Context, r Request) (reply, error)
}

// newAsker lists the kinds. Each has a file of its own, and one case here.
func newAsker(p *Participant, h hooks.Hook, faults *conf.Faults) asker {
	switch {
	case h.Redact:
		return newRedactor(p.site, h, faults)
	case h.Pack != "":
		return newPack(p, h, faults)
	case h.When != "":
		return newRuleHook(p, h, faults)
	case h.URL != "":
		return webhook{p}
	case h.Format == "claude":
		return claude{command{p}}
	case h.Resident:
		return &resident{Participant: p}
	}
	return command{p}
}
