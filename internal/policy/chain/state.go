package chain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/tool"
)

// This file has what a chain remembers. A call is judged on a snapshot of the state, since programs and people take their
// time. Commit then asks the rules that depend on it once more, under its lock, so that it is exact however many calls overlap.

const maxLimit = 10_000 // calls, of each of which the time is kept

func checkState(h hooks.Hook, faults *conf.Faults) {
	conf.OneOf(faults, "scope", h.Scope, hooks.Session, hooks.Workspace)
	conf.OneOf(faults, "remember", h.Remember, hooks.Session)
	for _, mark := range slices.Concat(h.Set, h.Clear) {
		if err := tool.CheckName(mark); err != nil {
			faults.Add("", "as a mark, %v", err)
		}
	}
	switch l := h.Limit; {
	case l == hooks.Limit{}:
	case l.Calls < 1 || l.Calls > maxLimit || l.Per < time.Millisecond || l.Per > state.Life:
		faults.Add("limit", "give from 1 to %d calls, and a time of up to 7d, as in {calls: 5, per: 1h}", maxLimit)
	case h.Event == hooks.PostToolUse:
		faults.Add("limit", `a limit is on calls that go ahead: remove "event"`)
	}
	if h.Remember != "" && (h.Event == hooks.PostToolUse || h.When != "" && h.Decision != hooks.Ask) {
		faults.Add("remember", `this goes only with a hook that asks: add "decision": "ask"`)
	}
}

// changeOf returns what a rule changes when it holds.
func changeOf(h hooks.Hook, origin conf.Origin) state.Change {
	return state.Change{
		Hook: h.Name, File: origin.File, Untrusted: origin.Scope == conf.Workspace, Workspace: h.Scope == hooks.Workspace,
		Set: h.Set, Clear: h.Clear, Calls: h.Limit.Calls, Per: h.Limit.Per,
	}
}

func changes(c state.Change) bool { return len(c.Set)+len(c.Clear)+c.Calls > 0 }

// needsState reports whether the participant cannot answer without it.
func (p *Participant) needsState() bool {
	h, ok := p.asker.(ruleHook)
	return ok && (changes(h.change) || h.rule != nil && h.rule.NeedsState)
}

// usesState also counts those that can do without: a program is told of it, and a hook that cannot remember asks again.
func (p *Participant) usesState() bool {
	return p.needsState() || p.remembers || !p.isRule() && !p.redacts()
}

// onlyMarks reports a rule that decides nothing.
func (p *Participant) onlyMarks() bool {
	h, ok := p.asker.(ruleHook)
	return ok && h.answer.Decision == hooks.Allow
}

func (p *Participant) clears() bool {
	h, _ := p.asker.(ruleHook)
	return len(h.change.Clear) > 0
}

// Marking returns the rules that only change marks.
func (c Chain) Marking() Chain {
	return slices.DeleteFunc(slices.Clone(c), func(p *Participant) bool { return !p.onlyMarks() })
}

// AwaitsResults reports whether the state may have to hear that an agent's own tool has run.
func (c Chain) AwaitsResults() bool {
	return slices.ContainsFunc(c, func(p *Participant) bool { return p.needsState() || p.remembers })
}

// approvalKey stands for a question whose answer is remembered. An edit to the hook makes it another question.
func (p *Participant) approvalKey(asker string) string {
	return fmt.Sprintf("%s %.12s", asker, p.digest)
}

func (r *Request) update(fn func(*state.State)) error {
	return r.Store.Update(cmp.Or(r.Session, "of "+r.Agent), cmp.Or(r.At, time.Now()), fn)
}

// see has the request's hooks answer by this state.
func (r *Request) see(s *state.State, err error) {
	if r.state, r.stateErr, r.Marks, r.trustedMarks = s, err, []string{}, []string{}; s != nil {
		r.Marks, r.trustedMarks = s.Marks()
	}
}

// recall takes the snapshot, and notes the call among the session's repeats.
func (c Chain) recall(r *Request, plan tool.Plan) {
	var snapshot *state.State
	var err error
	if slices.ContainsFunc(c, (*Participant).usesState) {
		err = r.update(func(s *state.State) {
			if r.Event != hooks.PostToolUse {
				r.Repeats = s.Repeat(r.digest(plan))
			}
			snapshot = s.Snapshot()
		})
	}
	r.see(snapshot, err)
}

// digest is the same for the same call, however its input is spelt.
func (r *Request) digest(plan tool.Plan) string {
	fields := plan.Input.Fields()
	if r.Foreign && plan.Shell != "" { // beside which an agent writes a description, in new words each time
		fields = maps.Clone(fields)
		delete(fields, "description")
	}
	return launch.Digest(r.Tool, fields)[:24]
}

// key is what a call's result will be known by. An agent's report of its own tool has no id of ours.
func (r *Request) key(plan tool.Plan) string {
	if r.Foreign {
		return r.digest(plan)
	}
	return r.CallID
}

// Commit changes the state for a call that is to go ahead: now or, if the verdict is still Ask, once the agent's
// user agrees. If the state has meanwhile moved against the call, it changes nothing, and the verdict says so.
func (c Chain) Commit(ctx context.Context, v *Verdict) (committed bool) {
	r := v.request
	if r == nil || r.state == nil {
		return true
	}
	endMatters := slices.ContainsFunc(c.Matching(hooks.PostToolUse, r.Request), (*Participant).needsState)
	key := r.key(v.Plan)
	refused := r.state.IsOpen(key) // the same call, perhaps: this one's result must not pass for a yes to that
	if !v.hasChanges && !endMatters && !refused && (len(v.askers) == 0 || !c.AwaitsResults()) {
		return true
	}
	var steps []hooks.Step
	err := r.update(func(s *state.State) {
		r.see(s, nil)
		pending, ok := c.reconsider(ctx, v)
		if committed = ok; !ok {
			return
		}
		now, later := schedule(pending, v.Decision == hooks.Ask)
		steps = apply(s, hooks.PreToolUse, now, s.Now)
		if s.End(key); endMatters || len(later) > 0 {
			s.Begin(key, later)
		}
	})
	if err != nil { // each rule that needs the state now fails, as its on_failure has it
		r.see(nil, err)
		_, committed = c.reconsider(ctx, v)
		return committed
	}
	v.Steps = append(v.Steps, steps...)
	return committed
}

// reconsider asks again the rules that depend on the state, and returns what they and the remembering hooks would change.
func (c Chain) reconsider(ctx context.Context, v *Verdict) (pending []state.Change, stands bool) {
	r := v.request
	for _, p := range c.Matching(hooks.PreToolUse, r.Request) {
		if !p.needsState() || p.grants {
			continue
		}
		r.Recheck = true
		a, step := p.consult(ctx, *r)
		switch {
		case a.Decision == hooks.Deny:
			v.Steps = append(v.Steps, step)
			v.deny(step.Hook, step.Decision == hooks.Failed, a.Reason)
			return nil, false
		case a.Decision == hooks.Ask && !slices.Contains(v.askers, step.Hook):
			v.Steps = append(v.Steps, step)
			v.question(p, step.Hook, a.Reason)
			return nil, false
		case a.change != nil:
			pending = append(pending, *a.change)
		}
	}
	return append(pending, v.approvals...), true
}

// schedule parts a call's changes into those for now, and those for when it has run. If the agent is still to ask its user,
// only the count is for now, so that questions which overlap cannot pass a limit together.
// A mark is cleared at both times: an edit can wait a long while at the agent's own prompt.
func schedule(all []state.Change, agentAsks bool) (now, later []state.Change) {
	for _, first := range all {
		second := first
		if second.Calls = 0; agentAsks {
			first.Set, first.Clear, first.Approval = nil, nil, ""
		} else {
			second.Set, second.Clear, second.Approval = nil, exceptSet(first.Clear, all), ""
		}
		if now = append(now, first); changes(second) || second.Approval != "" {
			later = append(later, second)
		}
	}
	return now, later
}

// exceptSet returns the marks that none of the changes sets.
func exceptSet(marks []string, all []state.Change) []string {
	return slices.DeleteFunc(slices.Clone(marks), func(mark string) bool {
		return slices.ContainsFunc(all, func(c state.Change) bool { return slices.Contains(c.Set, mark) })
	})
}

func apply(s *state.State, event hooks.Event, all []state.Change, began time.Time) (steps []hooks.Step) {
	for _, change := range all {
		if done := s.Apply(change, began); done != "" {
			steps = append(steps, hooks.Step{Hook: change.Hook, Event: event, Changed: true, Decision: hooks.Allow, Reason: done})
		}
	}
	return steps
}

// conclude changes the state for a call that has run: as its rules have just said, and as was waiting for that.
func (r *Request) conclude(plan tool.Plan, failed bool, now []state.Change) (steps []hooks.Step, _ error) {
	if len(now) == 0 && (r.state == nil || !r.state.IsOpen(r.key(plan))) {
		return nil, nil
	}
	err := r.update(func(s *state.State) {
		open := s.End(r.key(plan))
		// Some agents report a call that their user refused as one that failed, so only a success is taken for a yes.
		pending := slices.DeleteFunc(open.Pending, func(c state.Change) bool { return failed && c.Approval != "" })
		for i, c := range pending {
			pending[i].Clear = exceptSet(c.Clear, now)
		}
		steps = append(apply(s, hooks.PostToolUse, pending, s.Now), apply(s, hooks.PostToolUse, now, open.Began)...)
	})
	return steps, err
}
