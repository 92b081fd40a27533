package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/questions"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// approvalTimeout is how long a person has to answer.
const approvalTimeout = 5 * time.Minute

// These mark the approver's step among the hooks'.
const (
	approvalEvent     hooks.Event = "approval"     // a hook asked
	confirmationEvent hooks.Event = "confirmation" // none did
)

// Approver answers for a person when a hook asks. It must return when ctx
// ends. Anything but a yes in time denies the call. The audit log takes false for
// the person's no, so return an error if they gave no answer.
type Approver func(ctx context.Context, a Approval) (bool, error)

// Approval is the question: may exactly this call run?
type Approval struct {
	CallID  string // as in the audit log, and in a run's events
	Tool    string
	Input   json.RawMessage // as it would run, after every rewrite
	Action  hooks.Action    // what it would do
	AskedBy string          // the first hook that asked; empty if only [RunOptions.Confirm] does
	Reason  string          // its reason, followed by those of any others
}

// String is the question as a person should read it. Nothing in it can pass for
// another line or act on a terminal, and no long value can push another out of sight.
func (a Approval) String() string {
	var b strings.Builder
	line := func(label string, value []byte) { fmt.Fprintf(&b, "%-8s %s\n", label+":", excerpt(string(value))) }
	if a.AskedBy != "" {
		fmt.Fprintf(&b, "Hook %q asks: %s\n\n", a.AskedBy, excerpt(a.Reason))
	}
	line("tool", []byte(a.Tool))
	var fields map[string]json.RawMessage
	if len(a.Input) <= shownLength || json.Unmarshal(a.Input, &fields) != nil {
		line("input", a.Input)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		line("input."+plain.Cut(key, 64), fields[key])
	}
	for _, command := range a.Action.Commands {
		line("command", rawjson.Must(command))
	}
	if len(a.Action.Writes) > 0 {
		line("writes", rawjson.Must(a.Action.Writes))
	}
	if len(a.Action.Hosts) > 0 {
		line("hosts", rawjson.Must(a.Action.Hosts))
	}
	return b.String()
}

const shownLength = 4 << 10

func excerpt(text string) string {
	if len(text) <= shownLength {
		return plain.Line(text)
	}
	return fmt.Sprintf("%s … (%d bytes NOT SHOWN) … %s",
		plain.Line(text[:shownLength/2]), len(text)-shownLength, plain.Line(text[len(text)-shownLength/2:]))
}

// approve settles an Ask verdict as Allow or Deny.
func (c *call) approve(ctx context.Context, event hooks.Event) {
	v, start := &c.verdict, time.Now()
	step := hooks.Step{Hook: "approver", Event: event, Decision: hooks.Deny}
	ctx, who := withAnswerer(ctx)
	c.approval = nil
	switch yes, err := c.askApprover(ctx); {
	case errors.Is(err, ErrNobodyToAsk) && event == approvalEvent && c.w.loader.waiting != "":
		step.Decision, step.Reason = c.leaveQuestion(err)
	case err != nil:
		v.Failed = !errors.Is(err, ErrNobodyToAsk)
		step.Decision, step.Reason = hooks.Failed, "it needs approval, and "+err.Error()
	case yes:
		step.Decision, step.Reason = hooks.Allow, "approved"
		c.approval = &audit.Approval{Answer: audit.Yes, By: who.Load().By, User: who.Load().User}
	default:
		step.Reason = "approval was refused"
		c.approval = &audit.Approval{Answer: audit.No, By: who.Load().By, User: who.Load().User}
	}
	step.Duration = time.Since(start)
	v.Steps, v.Reason, v.Decision = append(v.Steps, step), fmt.Sprintf("%s (%s)", v.Reason, step.Reason), hooks.Deny
	if step.Decision == hooks.Allow {
		v.Decision = hooks.Allow
	}
}

// leaveQuestion lets the call pass if a person has approved it since it was last made. If not, it says how they can.
func (c *call) leaveQuestion(unasked error) (_ hooks.Decision, reason string) {
	v, record := c.explain(), c.record()
	q := questions.Question{
		Workspace: c.w.loader.home, Dir: cmp.Or(c.verdict.Dir(), c.w.Root()), Agent: c.Agent,
		Tool: c.Tool, Input: v.Shown, Action: v.Action, Hook: v.By, Reason: v.Reason,
	}
	c.mask(&record)
	q.Record = &record
	switch yes, code, err := c.w.loader.waiting.Ask(c.verdict.Question(), q); {
	case err != nil:
		return hooks.Failed, fmt.Sprintf("it needs approval, and %v; nor can it wait for an answer: %v", unasked, err)
	case yes != nil:
		c.approval = yes
		return hooks.Allow, "approved with its code"
	default:
		const format = "it needs approval, and %v. Ask the user to run `basisd approve %s` in a terminal, then make the same call again"
		return hooks.Failed, fmt.Sprintf(format, unasked, code)
	}
}

// approver returns the caller's, or else the workspace's.
func (c *call) approver() Approver {
	switch {
	case c.Approver != nil:
		return c.Approver
	case c.w.loader.approver != nil:
		return c.w.loader.approver
	}
	return nobody
}

func (c *call) askApprover(ctx context.Context) (yes bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, approvalTimeout, fmt.Errorf("no answer came within %s", approvalTimeout))
	defer cancel()
	v := c.explain()
	question := Approval{c.id, c.Tool, v.Shown, v.Action, v.By, v.Reason}
	wait := func() (bool, error) { return c.approver()(ctx, question) }
	err = guarded(func() (err error) {
		if c.relay != nil {
			yes, err = c.relay(ctx, question, wait)
		} else {
			yes, err = wait()
		}
		return err
	})
	return yes, cmp.Or(context.Cause(ctx), err)
}
