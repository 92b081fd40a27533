package hooks

import (
	"slices"

	"github.com/basisd/basisd/internal/action"
	"github.com/basisd/basisd/tool"
)

// private has no event, and so is never asked.
var private = &Participant{digest: "private copy"}

// InPrivateCopy returns the chain for a workspace whose actions must tell nothing of the disk outside it.
func (c Chain) InPrivateCopy() Chain { return append(slices.Clip(c), private) }

func (c Chain) isPrivate() bool { return slices.Contains(c, private) }

func actionOf(plan tool.Plan, root string, private bool) action.Action {
	if private {
		return action.InCopy(plan, root)
	}
	return action.Of(plan, root)
}
