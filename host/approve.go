package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/plain"
	"github.com/basisd/basisd/internal/rawjson"
)

// approvalTimeout is how long a person has to answer.
const approvalTimeout = 5 * time.Minute

// approvalEvent marks the approver's step among the hooks'.
const approvalEvent hooks.Event = "approval"

// Approver answers for a person when a hook asks. It must return when ctx
// ends. Anything but a yes in time denies the call.
type Approver func(ctx context.Context, a Approval) (bool, error)

// Approval is the question: may exactly this call run?
type Approval struct {
	Tool    string
	Input   json.RawMessage // as it would run, after every rewrite
	Command []string        // what it would start, if that is known
	AskedBy string          // the first hook that asked
	Reason  string          // its reason, followed by those of any others
}

// String is the question as a person should read it. Nothing in it can pass for another line, or act on a terminal.
func (a Approval) String() string {
	text := fmt.Sprintf("Hook %q asks: %s\n\ntool:    %s\ninput:   %s\n", a.AskedBy, excerpt(a.Reason), excerpt(a.Tool), excerpt(string(a.Input)))
	if len(a.Command) > 0 {
		text += fmt.Sprintf("command: %s\n", excerpt(string(rawjson.Must(a.Command))))
	}
	return text
}

func excerpt(text string) string {
	const most = 8 << 10
	if len(text) > most {
		return fmt.Sprintf("%s… (and %d more bytes, NOT SHOWN)", plain.Line(text[:most]), len(text)-most)
	}
	return plain.Line(text)
}

// approve settles an Ask verdict as Allow or Deny.
func (c *call) approve(ctx context.Context) {
	v, start := &c.verdict, time.Now()
	step := hooks.Step{Hook: "approver", Event: approvalEvent, Decision: hooks.Deny}
	switch yes, err := c.askApprover(ctx); {
	case err != nil:
		v.Failed = !errors.Is(err, ErrNobodyToAsk)
		step.Decision, step.Reason = hooks.Failed, "it needs approval, and "+err.Error()
	case yes:
		step.Decision, step.Reason = hooks.Allow, "approved"
	default:
		step.Reason = "approval was refused"
	}
	step.Duration = time.Since(start)
	v.Steps, v.Reason, v.Decision = append(v.Steps, step), fmt.Sprintf("%s (%s)", v.Reason, step.Reason), hooks.Deny
	if step.Decision == hooks.Allow {
		v.Decision = hooks.Allow
	}
}

func (c *call) askApprover(ctx context.Context) (yes bool, err error) {
	approver := c.Approver
	if approver == nil {
		approver = c.w.recipe.approver
	}
	if approver == nil {
		return false, ErrNobodyToAsk
	}
	ctx, cancel := context.WithTimeoutCause(ctx, approvalTimeout, fmt.Errorf("no answer came within %s", approvalTimeout))
	defer cancel()
	v := c.verdict
	err = guarded(func() (err error) {
		yes, err = approver(ctx, Approval{c.Tool, bytes.Clone(v.Plan.Input.JSON()), slices.Clone(v.Plan.Command), v.By, v.Reason})
		return err
	})
	return yes, cmp.Or(context.Cause(ctx), err)
}
