// Package chain puts each call to its hooks: commands, residents, webhooks, rules and Go interceptors.
package chain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
)

// Chain is participants in the order in which they are asked.
type Chain []*Participant

// Digest identifies the policy, for the audit log.
func (c Chain) Digest() string {
	digests := make([]string, len(c))
	for i, p := range c {
		digests[i] = p.digest
	}
	return launch.Digest(digests)[:16]
}

// Names lists the hooks as their steps name them: a pack by each of its rules. It leaves out those that redact.
func (c Chain) Names() (names []string) {
	for _, p := range c {
		k, isPack := p.asker.(pack)
		if !isPack && !p.redacts() { // masking an input leaves no step, so it would seem never to fire
			names = append(names, p.name)
		}
		for _, rule := range k.rules {
			names = append(names, p.name+"/"+rule.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Matching returns the participants that are asked about such a request.
func (c Chain) Matching(event hooks.Event, r hooks.Request) Chain {
	var matched Chain
	for _, p := range c {
		if p.matches(event, r) {
			matched = append(matched, p)
		}
	}
	return matched
}

// Before judges a call. replan validates and plans each rewritten input.
func (c Chain) Before(ctx context.Context, r Request, plan tool.Plan, replan func(json.RawMessage) (tool.Plan, error)) Verdict {
	c.recall(&r, plan)
	h := evaluation{Verdict: Verdict{Decision: hooks.Allow, Plan: plan}, request: r, replan: replan}
	asked := c.Matching(hooks.PreToolUse, r.Request)
	if len(asked) > 0 {
		h.hear(ctx, asked)
	}
	if len(c) > 0 && r.Answers != nil && h.Decision != hooks.Deny {
		h.keepAnswersForPeople()
	}
	h.Verdict.request = &h.request
	// If a hook could not judge the output, there must be none.
	for _, p := range c.Matching(hooks.PostToolUse, r.Request) {
		if !p.replaces() { // so it is no reason to do without the output
			continue
		}
		err := p.site.Permit(p.program)
		if err == nil && r.Unreviewed && !p.failOpen {
			err = errUnreviewed
		}
		if err != nil && h.Decision != hooks.Deny && !p.monitor {
			h.Steps = append(h.Steps, hooks.Step{Hook: p.name, Event: hooks.PostToolUse, Decision: hooks.Failed, Reason: err.Error()})
			h.deny(p.name, true, err.Error())
		}
	}
	h.grant(ctx, asked)
	return h.Verdict
}

var errUnreviewed = errors.New("it must see the output, which this way would reach the model unseen: " +
	"run the command with the ordinary shell tool")

// evaluation is one call on its way through the participants.
type evaluation struct {
	Verdict
	request Request
	replan  func(json.RawMessage) (tool.Plan, error)
}

func (h *evaluation) hear(ctx context.Context, asked Chain) {
	h.request.Event = hooks.PreToolUse
	h.adopt(h.Plan)
	h.Steps = make([]hooks.Step, 0, len(asked))
	var rewriter *Participant
	var stale Chain // those who have not seen the input as it now is
	for i, p := range asked {
		plan, written := h.ask(ctx, p)
		if h.Decision == hooks.Deny {
			return
		}
		if written != nil {
			h.adopt(plan)
			rewriter, stale = p, asked[:i]
			if !written.Equal(plan.Input) {
				stale = asked[:i+1] // defaults were added to what it wrote
			}
		}
	}

	h.request.Recheck = true
	for _, p := range stale {
		if _, written := h.ask(ctx, p); written != nil {
			h.deny(p.name, false, fmt.Sprintf("%s and %s keep rewriting each other's input: make them agree", p, rewriter))
		}
		if h.Decision == hooks.Deny {
			return
		}
	}
	if rewriter != nil && h.request.Rewrite != nil {
		if err := h.request.Rewrite(h.Plan.Input.JSON()); err != nil {
			h.deny(rewriter.name, false, fmt.Sprintf("%v; the input that it would allow is %s", err, h.Mask(h.Plan.Input.JSON())))
		}
	}
}

// ask consults one participant. If it changes the input, ask returns the new plan and what it wrote.
func (h *evaluation) ask(ctx context.Context, p *Participant) (tool.Plan, *tool.Input) {
	if p.grants { // its turn comes last
		return tool.Plan{}, nil
	}
	a, step := p.consult(ctx, h.request)
	defer func() { h.Steps = append(h.Steps, step) }()
	h.hasChanges = h.hasChanges || a.change != nil
	switch a.Decision {
	case hooks.Deny:
		h.deny(step.Hook, step.Decision == hooks.Failed, a.Reason)
	case hooks.Ask:
		h.question(p, step.Hook, a.Reason)
		if !given(a.Input) {
			break
		}
		fallthrough // the question is about its rewrite
	case hooks.Modify:
		for _, secret := range a.secrets {
			h.secrets = h.secrets.With(secret)
		}
		plan, err := h.replan(a.Input)
		if err != nil {
			// Whatever its on_failure: it did answer, and it would not have the original run.
			step.Decision, step.Reason = hooks.Failed, "rewrote the call to an "+h.secrets.Hide(err.Error())
			h.deny(p.name, true, step.Reason)
		} else if !plan.Input.Equal(h.Plan.Input) {
			written, _ := tool.ParseInput(a.Input)
			step.Input = h.Mask(plan.Input.JSON())
			return plan, &written
		}
	}
	return tool.Plan{}, nil
}

func (h *evaluation) adopt(plan tool.Plan) {
	h.Plan = plan
	h.request.about(plan)
}

// Reviews reports whether any participant is asked about the result of such a request.
func (c Chain) Reviews(r hooks.Request) bool {
	return slices.ContainsFunc(c, func(p *Participant) bool { return p.matches(hooks.PostToolUse, r) })
}

// Replaces is Reviews for the participants that may put anything in the place of a result, and do not only mask it or set marks.
func (c Chain) Replaces(r hooks.Request) bool {
	return slices.ContainsFunc(c, func(p *Participant) bool { return p.replaces() && p.matches(hooks.PostToolUse, r) })
}

func (p *Participant) replaces() bool { return !p.redacts() && !p.onlyMarks() }

// Keeping returns the chain with earlier's resident hooks in place of their equals, so that those keep running.
func (c Chain) Keeping(earlier Chain) Chain {
	kept := slices.Clone(c)
	for i, p := range kept {
		if _, stays := p.asker.(*resident); !stays {
			continue
		}
		if j := slices.IndexFunc(earlier, func(q *Participant) bool {
			return q.digest == p.digest && q.program.Origin.File == p.program.Origin.File
		}); j >= 0 {
			kept[i] = earlier[j]
		}
	}
	return kept
}
