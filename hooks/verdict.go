package hooks

import (
	"encoding/json"
	"time"
)

// Verdict is the chain's word on a call.
type Verdict struct {
	Decision Decision // Allow, Deny or Ask
	By       string   // who denied, or who first asked
	Reason   string
	Failed   bool // a Deny because By broke, not because it refused
	Steps    []Step

	GrantedBy string // with Allow: the rule that lets the call skip the agent's own prompt, if one does

	Input json.RawMessage // what would run, after every rewrite

	// Shown is Input for people and logs, without the values of ${VAR} that a rewrite put in it, or the secrets that a hook redacts.
	Shown  json.RawMessage
	Action Action // what it would do, masked likewise

	Marks   []string // as the hooks saw them
	Repeats int
}

// Step records one asking of one participant.
type Step struct {
	Hook     string
	Event    Event
	Recheck  bool
	Rule     bool            // the hook is one, so Allow means that its condition did not hold
	Changed  bool            // this is no answer, but a change to marks or counts, which Reason describes
	Monitor  bool            // the answer changed nothing
	Decision Decision        // the answer, or Failed
	Reason   string          // for Failed, what broke
	Input    json.RawMessage // for Modify, the new input
	Duration time.Duration
}
