package chain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Verdict is the chain's word on a call. [hooks.Verdict] documents the fields.
type Verdict struct {
	Decision   hooks.Decision
	By, Reason string
	GrantedBy  string
	Failed     bool
	Steps      []hooks.Step
	Plan       tool.Plan // what would run, after every rewrite

	secrets child.Secrets // of the participants that rewrote

	// For Commit.
	request    *Request
	hasChanges bool
	askers     []string
	approvals  []state.Change // to be remembered, if the answer is yes
}

// Marks returns those that the hooks saw.
func (v Verdict) Marks() []string {
	if v.request == nil {
		return nil
	}
	return v.request.Marks
}

func (v *Verdict) question(p *Participant, by, reason string) {
	if reason = cmp.Or(reason, noReason); v.Decision == hooks.Allow {
		v.Decision, v.By, v.Reason, v.GrantedBy = hooks.Ask, by, reason, ""
	} else if !strings.Contains(v.Reason, reason) { // one answer settles them all, so show them all
		v.Reason += fmt.Sprintf("; hook %q also asks: %s", by, reason)
	}
	if v.askers = append(v.askers, by); p.remembers {
		v.approvals = append(v.approvals, state.Change{Hook: by, Approval: p.approvalKey(by)})
	}
}

const noReason = "no reason given"

func (v *Verdict) deny(by string, failed bool, reason string) {
	v.Decision, v.By, v.Failed, v.Reason, v.GrantedBy = hooks.Deny, by, failed, cmp.Or(reason, noReason), ""
}

// Mask returns a copy of an input for people and logs, without the values of ${VAR} that a rewrite put in it.
func (v Verdict) Mask(input json.RawMessage) json.RawMessage {
	masked := v.secrets.Hide(string(input))
	if masked != string(input) && !json.Valid([]byte(masked)) { // the secret was not inside a string
		return rawjson.Must(masked)
	}
	return json.RawMessage(masked)
}

// Explain returns the verdict on r as a person or an embedder gets it. mask is the chain's Masker.
func (v Verdict) Explain(r Request, mask func(string) string) hooks.Verdict {
	a := v.Action(r, mask)
	steps := slices.Clone(v.Steps)
	for i, s := range steps {
		if steps[i].Reason = mask(s.Reason); s.Input != nil {
			steps[i].Input = json.RawMessage(mask(string(s.Input)))
		}
	}
	input := v.Plan.Input.JSON()
	shown := json.RawMessage(mask(string(v.Mask(input))))
	if v.request != nil {
		r.Repeats = v.request.Repeats
	}
	return hooks.Verdict{
		Decision: v.Decision, By: v.By, Reason: v.Reason, Failed: v.Failed, Steps: steps, Input: input, Shown: shown, Action: a,
		Marks: slices.Clone(v.Marks()), Repeats: r.Repeats, GrantedBy: v.GrantedBy,
	}
}

// Action returns what the final input of r would do, with each word passed through mask.
func (v Verdict) Action(r Request, mask func(string) string) (a hooks.Action) {
	if v.request != nil && v.request.facts != nil { // the hooks have had it worked out
		a = clone(v.request.Action)
	} else {
		a = clone(published(r.actionOf(v.Plan)))
	}
	for _, words := range slices.Concat(a.Commands, [][]string{a.Reads, a.Writes, a.Removes, a.Hosts, a.Env}) {
		for i := range words {
			words[i] = mask(v.secrets.Hide(words[i]))
		}
	}
	return a
}

// WasRemembered reports whether a hook would have asked, but for an earlier yes.
func (v Verdict) WasRemembered() bool {
	return slices.ContainsFunc(v.Steps, func(s hooks.Step) bool { return s.Reason == Remembered && !s.Monitor })
}

func clone(a hooks.Action) hooks.Action {
	a.Commands, a.Reads, a.Env = slices.Clone(a.Commands), slices.Clone(a.Reads), slices.Clone(a.Env)
	a.Writes, a.Removes, a.Hosts = slices.Clone(a.Writes), slices.Clone(a.Removes), slices.Clone(a.Hosts)
	for i, argv := range a.Commands {
		a.Commands[i] = slices.Clone(argv)
	}
	return a
}

// Record returns a step as the audit log keeps it.
func Record(s hooks.Step) audit.Step {
	return audit.Step{
		By: s.Hook, Event: string(s.Event), Recheck: s.Recheck, Monitor: s.Monitor, Changed: s.Changed,
		Decision: string(s.Decision),
		Reason:   s.Reason, Input: s.Input, DurationMS: audit.Millis(s.Duration),
	}
}
