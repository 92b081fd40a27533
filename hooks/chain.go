package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/child"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/internal/rawjson"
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

// Matching returns the participants that are asked about such a request.
func (c Chain) Matching(event Event, r Request) Chain {
	var matched Chain
	for _, p := range c {
		if p.matches(event, r) {
			matched = append(matched, p)
		}
	}
	return matched
}

// Verdict is the chain's word on a call.
type Verdict struct {
	Decision Decision // Allow, Deny or Ask
	By       string   // who denied, or who first asked
	Reason   string
	Failed   bool      // a Deny because By broke, not because it refused
	Plan     tool.Plan // what would run, after every rewrite
	Steps    []Step

	secrets child.Secrets // of the participants that rewrote
	private bool          // the workspace is a private copy
}

// Mask returns a copy of an input for people and logs, without the values of ${VAR} that a rewrite put in it.
func (v Verdict) Mask(input json.RawMessage) json.RawMessage {
	masked := v.secrets.Hide(string(input))
	if masked != string(input) && !json.Valid([]byte(masked)) { // the secret was not inside a string
		return rawjson.Must(masked)
	}
	return json.RawMessage(masked)
}

// Action returns what the plan would do in the workspace at root, masked likewise.
func (v Verdict) Action(root string) Action {
	a := Action(actionOf(v.Plan, root, v.private)).clone()
	for _, words := range slices.Concat(a.Commands, [][]string{a.Reads, a.Writes, a.Removes}) {
		for i := range words {
			words[i] = v.secrets.Hide(words[i])
		}
	}
	return a
}

// Before judges a call. admit validates and plans each rewritten input.
func (c Chain) Before(ctx context.Context, r Request, plan tool.Plan, admit func(json.RawMessage) (tool.Plan, error)) Verdict {
	r.private = c.isPrivate()
	h := hearing{Verdict: Verdict{Decision: Allow, Plan: plan, private: r.private}, request: r, admit: admit}
	if asked := c.Matching(PreToolUse, r); len(asked) > 0 {
		h.hear(ctx, asked)
	}
	// A hook without consent could not judge the output, so there must be none.
	for _, p := range c.Matching(PostToolUse, r) {
		if err := p.site.Admit(p.program); err != nil && h.Decision != Deny {
			h.Steps = append(h.Steps, Step{Hook: p.name, Event: PostToolUse, Decision: Failed, Reason: err.Error()})
			h.deny(p, true, err.Error())
		}
	}
	return h.Verdict
}

// hearing is one call on its way through the participants.
type hearing struct {
	Verdict
	request Request
	admit   func(json.RawMessage) (tool.Plan, error)
}

func (h *hearing) hear(ctx context.Context, asked Chain) {
	h.request.Event = PreToolUse
	h.adopt(h.Plan)
	h.Steps = make([]Step, 0, len(asked))
	var rewriter *Participant
	var stale Chain // those who have not seen the input as it now is
	for i, p := range asked {
		plan, written := h.ask(ctx, p)
		if h.Decision == Deny {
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
			h.deny(p, false, fmt.Sprintf("%s and %s keep rewriting each other's input: make them agree", p, rewriter))
		}
		if h.Decision == Deny {
			return
		}
	}
}

// ask consults one participant. If it changes the input, ask returns the new plan and what it wrote.
func (h *hearing) ask(ctx context.Context, p *Participant) (tool.Plan, *tool.Input) {
	a, step := p.consult(ctx, h.request)
	defer func() { h.Steps = append(h.Steps, step) }()
	switch a.Decision {
	case Deny:
		h.deny(p, step.Decision == Failed, a.Reason)
	case Ask:
		if reason := cmp.Or(a.Reason, noReason); h.Decision == Allow {
			h.Decision, h.By, h.Reason = Ask, p.name, reason
		} else if !strings.Contains(h.Reason, reason) { // one answer settles them all, so show them all
			h.Reason += fmt.Sprintf("; %s also asks: %s", p, reason)
		}
		if !given(a.Input) {
			break
		}
		fallthrough // the question is about its rewrite
	case Modify:
		for _, secret := range a.secrets {
			h.secrets = h.secrets.With(secret)
		}
		plan, err := h.admit(a.Input)
		if err != nil {
			// Whatever its on_failure: it did answer, and it would not have the original run.
			step.Decision, step.Reason = Failed, "rewrote the call to an "+h.secrets.Hide(err.Error())
			h.deny(p, true, step.Reason)
		} else if !plan.Input.Equal(h.Plan.Input) {
			written, _ := tool.ParseInput(a.Input)
			step.Input = h.Mask(plan.Input.JSON())
			return plan, &written
		}
	}
	return tool.Plan{}, nil
}

func (h *hearing) adopt(plan tool.Plan) {
	h.Plan = plan
	h.request.about(plan)
}

const noReason = "no reason given"

func (v *Verdict) deny(p *Participant, failed bool, reason string) {
	v.Decision, v.By, v.Failed, v.Reason = Deny, p.name, failed, cmp.Or(reason, noReason)
}

// Reviews reports whether any participant is asked about the result of such a request.
func (c Chain) Reviews(r Request) bool {
	return slices.ContainsFunc(c, func(p *Participant) bool { return p.matches(PostToolUse, r) })
}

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
