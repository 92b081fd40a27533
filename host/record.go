package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Outcome is how a call ended, as the audit log words it.
type Outcome string

// The outcomes.
const (
	OK          Outcome = "ok"
	Failed      Outcome = "error"   // the tool failed, or could not start
	Denied      Outcome = "denied"  // by a guard that refused, or broke
	Invalid     Outcome = "invalid" // the input
	Unknown     Outcome = "unknown" // the tool
	Interrupted Outcome = audit.Interrupted
	Delegated   Outcome = "delegated" // an agent's own tool, which the agent was left to run
)

// OutcomeOf classifies what [Workspace.Call] returned.
func OutcomeOf(result tool.Result, err error) Outcome {
	_, unknown := errors.AsType[*UnknownToolError](err)
	_, invalid := errors.AsType[*tool.InputError](err)
	switch {
	case unknown:
		return Unknown
	case invalid:
		return Invalid
	case errors.Is(err, ErrDenied):
		return Denied
	case err != nil:
		return Interrupted
	case result.IsError:
		return Failed
	}
	return OK
}

// record returns the call as it stands, unmasked.
func (c *call) record() audit.Call {
	record := audit.Call{
		ID: c.id, Time: c.began, Workspace: c.w.Root(), Session: c.Session, Agent: c.Agent, Tool: c.Tool,
		Input: c.Input, Decision: string(hooks.Allow), Marks: c.verdict.Marks(), PolicyDigest: c.view.digest, Ending: endingOf(c.verdict),
	}
	if given := bytes.TrimSpace(c.Input); len(given) == 0 || string(given) == "null" {
		record.Input = []byte("{}")
	}
	if final := c.verdict.Plan.Input.JSON(); final != nil && !sameJSON(final, record.Input) {
		record.FinalInput, record.Defaults = c.verdict.Mask(final), c.defaults()
	}
	if private := c.w.loader.copy; private != nil {
		record.Tenant = private.Tenant
	}
	if c.Foreign != nil {
		record.Foreign = &audit.Foreign{Like: c.Foreign.Like, Dir: c.Foreign.Dir}
	}
	return record
}

// mask takes the secrets out of a record, and adds its action, which depends on whether there were any.
func (c *call) mask(record *audit.Call) {
	mask := c.masker()
	record.Mask(mask)
	switch {
	case c.reviewing:
	case len(record.FinalInput) > 0:
		record.Action = c.loggedAction(record.FinalInput, !bytes.Equal(record.FinalInput, c.verdict.Plan.Input.JSON()), mask)
	default:
		record.Action = c.loggedAction(record.Input, record.Masked, mask)
	}
}

// recordWaiting writes the call to the audit log before it waits for an answer, which the process may not live to get.
func (c *call) recordWaiting() error {
	if !c.approver().mayWait() {
		return nil
	}
	record := c.record()
	record.Decision = string(hooks.Ask)
	c.mask(&record)
	if err := c.runtime.audit.BeginIn(nil, audit.Entry{Call: record, Ref: c.ref, Waiting: true}); err != nil {
		return &GuardError{Reason: err.Error()}
	}
	return nil
}

// recordDecision writes the call to the audit log. It returns refusal, the
// reason why the call must not run; failing to write is such a reason.
func (c *call) recordDecision(refusal error) error {
	record := c.record()
	if record.Approval = c.approval; c.approval == nil && refusal == nil && c.verdict.Decision == hooks.Allow && c.verdict.WasRemembered() {
		record.Approval = &audit.Approval{Answer: audit.Yes, By: audit.ByMemory}
	}
	if c.Foreign != nil {
		record.Decision, record.Outcome = string(c.verdict.Decision), string(Delegated)
		record.DurationMS = audit.Millis(time.Since(c.began))
	}
	if refusal != nil {
		record.Decision, record.DurationMS = string(hooks.Deny), audit.Millis(time.Since(c.began))
		record.Outcome = string(OutcomeOf(tool.Result{}, refusal))
		if !errors.Is(refusal, ErrDenied) {
			record.DecidedBy, record.Reason = "", refusal.Error()
		}
		if unknown, ok := errors.AsType[*UnknownToolError](refusal); ok && unknown.Hidden {
			record.Reason = "the tool exists, but is hidden from this workspace"
		}
	}

	c.mask(&record)
	err := c.runtime.audit.BeginIn(c.draft, audit.Entry{Call: record, Ref: c.ref, Rules: c.view.rules})
	switch {
	case err == nil:
	case refusal == nil:
		return &GuardError{Reason: err.Error()}
	default:
		c.runtime.log.Error("a refused call is missing from the audit log", "tool", c.Tool, "error", err)
	}
	return refusal
}

// defaults returns what was added to the input before the hooks saw it, if it could be taken for part of a rewrite.
func (c *call) defaults() json.RawMessage {
	if !slices.ContainsFunc(c.verdict.Steps, func(s hooks.Step) bool { return s.Input != nil }) {
		return nil
	}
	given, _ := rawjson.Members(c.Input) // both have been parsed
	added, _ := rawjson.Members(c.planned.JSON())
	for name := range given {
		delete(added, name)
	}
	if len(added) == 0 {
		return nil
	}
	return c.verdict.Mask(rawjson.Must(added))
}

// sameJSON reports whether given is compact, but for white space.
func sameJSON(compact, given []byte) bool {
	var b bytes.Buffer
	return bytes.Equal(compact, given) || json.Compact(&b, given) == nil && bytes.Equal(compact, b.Bytes())
}

func (c *call) recordOutcome(result tool.Result, review chain.Verdict, interruption error) {
	e := endingOf(review)
	e.Outcome, e.DurationMS = string(OutcomeOf(result, interruption)), audit.Millis(time.Since(c.began))
	e.NotStarted = c.notStarted
	for _, content := range result.Content {
		e.OutputBytes += len(content.Text) + len(content.Data)
	}
	if e.Reason != "" || len(e.Steps) > 0 {
		e.Mask(c.masker())
	}
	if err := c.runtime.audit.End(c.id, c.began, e); err != nil {
		c.runtime.log.Error("a call's outcome is missing from the audit log", "id", c.id, "error", err)
	}
}

// Observation is a Call that has ended, for counting. It leaves out the input and the output.
type Observation struct {
	Tool     ToolInfo // zero if it is unknown
	Outcome  Outcome
	Steps    []hooks.Step
	Duration time.Duration
}

func (c *call) observe(outcome Outcome, after []hooks.Step) {
	if c.runtime.observer == nil {
		return
	}
	o := Observation{Outcome: outcome, Steps: slices.Concat(c.verdict.Steps, after), Duration: time.Since(c.began)}
	if c.entry != nil {
		o.Tool = c.entry.info
	}
	c.runtime.observer(o)
}

func endingOf(v chain.Verdict) audit.Ending {
	e := audit.Ending{DecidedBy: v.By, Reason: v.Reason, Steps: []audit.Step{}}
	for _, s := range v.Steps {
		if !s.Rule || s.Decision != hooks.Allow { // the policy's digest stands for the rules that did not apply
			e.Steps = append(e.Steps, chain.Record(s))
		}
	}
	return e
}
