package host

import (
	"context"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/tool"
)

// Rehearsal has its own marks, counts and remembered answers, which start empty. A request that is decided with it changes
// those as if it had run, so that a sequence of calls can be tried. Set its fields before each. It is not for concurrent use.
type Rehearsal struct {
	At      time.Time // when the call is made; now, if zero
	Refused bool      // the answer is no, if a hook asks
	Outcome Outcome   // OK or Failed, for the rules that set marks after a call; empty if DecideOutput is to follow

	state state.InMemory
}

// rehearse adds to a verdict what the call would change, and leaves its decision as it is.
func (c *call) rehearse(ctx context.Context) {
	r, v := c.Rehearsal, c.verdict
	if v.Decision == hooks.Deny || v.Decision == hooks.Ask && r != nil && r.Refused {
		return
	}
	v.Decision, v.Steps = hooks.Allow, slices.Clone(v.Steps)
	c.view.chain.Commit(ctx, &v)
	if c.verdict.Steps = v.Steps; r != nil && r.Outcome != "" {
		c.view.chain.Marking().After(ctx, c.question(), v.Plan, tool.Result{IsError: r.Outcome != OK})
	}
}
