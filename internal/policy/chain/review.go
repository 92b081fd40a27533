package chain

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// After judges the result of a call that ran as planned, and returns what the caller may read.
func (c Chain) After(ctx context.Context, r Request, plan tool.Plan, result tool.Result) (tool.Result, Verdict) {
	asked := c.Matching(hooks.PostToolUse, r.Request)
	if r.Event, r.plan = hooks.PostToolUse, plan; r.Foreign && c.AwaitsResults() || slices.ContainsFunc(c, (*Participant).clears) {
		c.recall(&r, plan)
	} else {
		asked.recall(&r, plan)
	}
	reviewed, v, changes := asked.review(ctx, r, result)
	steps, err := r.conclude(plan, result.IsError, changes)
	if v.Steps = append(v.Steps, steps...); err != nil && len(changes) > 0 { // the rules that wanted those now fail
		r.see(nil, err)
		reviewed, v, _ = asked.review(ctx, r, result)
	}
	return reviewed, v
}

func (c Chain) review(ctx context.Context, r Request, result tool.Result) (_ tool.Result, v Verdict, changes []state.Change) {
	v = Verdict{Decision: hooks.Allow, Plan: r.plan}
	if slices.ContainsFunc(c, func(p *Participant) bool { return !p.redacts() }) {
		r.about(r.plan)
	}
	withheld := tool.Result{}
	for _, p := range c {
		if v.Decision == hooks.Deny && !p.onlyMarks() { // those still count, since the tool has run
			continue
		}
		if r.result, r.IsError = result, result.IsError; r.Output == nil && !p.redacts() {
			r.Output = outputOf(result)
		}
		a, step := p.consult(ctx, r)
		if !p.redacts() || step.Decision != hooks.Allow {
			v.Steps = append(v.Steps, step)
		}
		if a.change != nil {
			changes = append(changes, *a.change)
		}
		switch {
		case a.result != nil:
			result, r.Output, v.By, v.Reason = *a.result, nil, p.name, a.Reason
		case a.Decision == hooks.Deny:
			v.deny(p.name, step.Decision == hooks.Failed, c.Masker(r.Request)(a.Reason))
			if withheld = tool.Errorf("the tool ran, but %s withheld its output: %s", p, v.Reason); v.Failed {
				withheld = tool.Errorf("the tool ran, but its output is withheld because %s failed: %s", p, v.Reason)
			}
		case a.Decision == hooks.Replace:
			result = replacement(a, result.IsError)
			if output := outputOf(result); !bytes.Equal(output, r.Output) {
				r.Output, v.By, v.Reason = output, p.name, "it replaced the output"
			}
		}
	}
	if v.Decision == hooks.Deny {
		return withheld, v, changes
	}
	return result, v, changes
}

// outputOf puts all that a caller could read into one value, so that a hook
// which looks only at "output" misses nothing.
func outputOf(result tool.Result) json.RawMessage {
	text := result.Text()
	for _, c := range result.Blocks() {
		var block struct {
			Meta json.RawMessage `json:"_meta"`
		}
		if raw, decoded := c.(json.RawMessage); decoded && json.Unmarshal(raw, &block) == nil && block.Meta != nil {
			text += "\n" + string(block.Meta)
		}
	}
	if result.Meta != nil {
		text += "\n" + string(result.Meta)
	}
	if text == string(result.Structured) && json.Valid(result.Structured) {
		return result.Structured
	}
	return rawjson.Must(text)
}

func replacement(a reply, isError bool) tool.Result {
	var output bytes.Buffer
	_ = json.Compact(&output, a.Output) // checked with the answer
	result := tool.Text(output.String())
	switch output.Bytes()[0] {
	case '"':
		_ = json.Unmarshal(output.Bytes(), &result.Content[0].Text)
	case '{':
		result.Structured = output.Bytes()
	}
	result.IsError = isError
	if a.IsError != nil {
		result.IsError = *a.IsError
	}
	return result
}
