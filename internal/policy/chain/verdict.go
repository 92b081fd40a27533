package chain

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Verdict is the chain's word on a call. [hooks.Verdict] documents the fields.
type Verdict struct {
	Decision   hooks.Decision
	By, Reason string
	Failed     bool
	Steps      []hooks.Step
	Plan       tool.Plan // what would run, after every rewrite

	secrets child.Secrets // of the participants that rewrote
}

const noReason = "no reason given"

func (v *Verdict) deny(by string, failed bool, reason string) {
	v.Decision, v.By, v.Failed, v.Reason = hooks.Deny, by, failed, cmp.Or(reason, noReason)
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
	a := clone(published(r.actionOf(v.Plan)))
	for _, words := range slices.Concat(a.Commands, [][]string{a.Reads, a.Writes, a.Removes, a.Hosts, a.Env}) {
		for i := range words {
			words[i] = mask(v.secrets.Hide(words[i]))
		}
	}
	steps := slices.Clone(v.Steps)
	for i, s := range steps {
		if steps[i].Reason = mask(s.Reason); s.Input != nil {
			steps[i].Input = json.RawMessage(mask(string(s.Input)))
		}
	}
	input := v.Plan.Input.JSON()
	shown := json.RawMessage(mask(string(v.Mask(input))))
	return hooks.Verdict{
		Decision: v.Decision, By: v.By, Reason: v.Reason, Failed: v.Failed, Steps: steps, Input: input, Shown: shown, Action: a,
	}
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
		By: s.Hook, Event: string(s.Event), Recheck: s.Recheck, Monitor: s.Monitor, Decision: string(s.Decision),
		Reason: s.Reason, Input: s.Input, DurationMS: audit.Millis(s.Duration),
	}
}
