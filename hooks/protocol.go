// Package hooks gives policy its say on every call. A chain of participants
// is asked before the call, to allow, deny or rewrite it, and after it, to
// judge what the caller may read. A participant that cannot answer denies.
//
// Embedders supply a [Hook] or an [Interceptor] to a builder. The functions
// that take types from internal packages are for package host.
package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/basisd/basisd/internal/child"
	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/internal/rule"
	"github.com/basisd/basisd/tool"
)

// Event is the moment at which a participant is asked.
type Event string

// The events.
const (
	PreToolUse  Event = "pre_tool_use"
	PostToolUse Event = "post_tool_use"
)

// Decision is a participant's word on a call.
type Decision string

const (
	// Allow is no objection.
	Allow Decision = "allow"
	// Deny stops the call or, after it, puts the reason in place of the output.
	Deny Decision = "deny"
	// Modify runs the call with another input.
	Modify Decision = "modify"
	// Ask leaves the call to a person, unless a later participant denies it.
	Ask Decision = "ask"
	// Replace gives the caller another output.
	Replace Decision = "replace"
	// Failed is not an answer. It marks the Step of a participant that gave none.
	Failed Decision = "failed"
)

// Request is what a participant is asked about.
type Request struct {
	Event     Event           `json:"event"`
	Workspace string          `json:"workspace"`
	Agent     string          `json:"agent_id"`
	CallID    string          `json:"tool_call_id"`
	Tool      string          `json:"tool_name"`
	Input     json.RawMessage `json:"input"`
	Action    Action          `json:"action"`
	Recheck   bool            `json:"recheck,omitempty"` // asked again, because a later participant rewrote the input

	// After the call: a structured result as itself, and any other as a JSON string.
	Output  json.RawMessage `json:"output,omitempty"`
	IsError bool            `json:"-"`

	Session string `json:"session_id,omitempty"` // the conversation, if the caller named one
	Dir     string `json:"cwd,omitempty"`        // the folder that an agent's own tool works from
	Foreign bool   `json:"-"`                    // the tool is the agent's own
	Like    string `json:"like,omitempty"`       // its other name: basisd's for such a tool, or a bridged tool's before it was made legal

	facts   *rule.Facts
	private bool  // the workspace is a private copy
	unknown error // why there is no Action
}

// about fills in what the plan says.
func (r *Request) about(plan tool.Plan) {
	a := actionOf(plan, r.Workspace, r.private)
	r.Input, r.Action, r.unknown = plan.Input.JSON(), Action(a), plan.Unknown
	if r.Foreign && filepath.IsAbs(plan.Dir) {
		r.Dir = plan.Dir
	}
	r.facts = &rule.Facts{Action: a, Tool: r.Tool, Workspace: r.Workspace, Agent: r.Agent, Input: plan.Input.Fields()}
}

// Answer is a participant's reply.
type Answer struct {
	Decision Decision
	Reason   string          // for Deny and Ask
	Input    json.RawMessage // for Modify, and if it likes for Ask: the whole new input
	Output   json.RawMessage // for Replace: a JSON string for text, or an object
	IsError  *bool           // for Replace; nil keeps the tool's own verdict

	secrets child.Secrets // that the participant was given
}

// line encodes the request for a program. A resident's has an id.
func (r Request) line(id string) []byte {
	wire := struct {
		Schema int    `json:"hook_schema"`
		ID     string `json:"id,omitempty"`
		Request
		IsError *bool `json:"is_error,omitempty"`
	}{Schema: 1, ID: id, Request: r}
	if r.Event == PostToolUse {
		wire.IsError = &r.IsError
	}
	return append(rawjson.Must(wire), '\n')
}

// parseAnswer reads a program's reply. It reads keys by their exact names and
// refuses repeats, so that a reply cannot say two things.
func parseAnswer(data []byte) (Answer, error) {
	members, err := rawjson.Members(data)
	if err != nil {
		return Answer{}, fmt.Errorf("printed %w", err)
	}
	a := Answer{Input: members["input"], Output: members["output"]}
	for key, target := range map[string]any{"decision": &a.Decision, "reason": &a.Reason, "is_error": &a.IsError} {
		if raw, ok := members[key]; ok && json.Unmarshal(raw, target) != nil {
			return Answer{}, fmt.Errorf("answered with a %q of the wrong type", key)
		}
	}
	return a, nil
}

// check reports why an answer does not fit the event.
func (a Answer) check(event Event) error {
	before := event == PreToolUse
	switch {
	case a.Decision == Allow && (given(a.Input) || given(a.Output)):
		return errors.New(`answered "allow" with a new "input" or "output": a change needs "modify" or "replace"`)
	case a.Decision == Allow, a.Decision == Deny, a.Decision == Ask && before:
		return nil
	case a.Decision == Modify && before:
		if !rawjson.IsObject(a.Input) {
			return errors.New(`answered "modify" without an "input" object`)
		}
		return nil
	case a.Decision == Replace && !before:
		if !json.Valid(a.Output) {
			return errors.New(`answered "replace" without an "output"`)
		}
		return nil
	case before:
		return fmt.Errorf("answered with the decision %.32q: before a call it must be allow, deny, modify or ask", a.Decision)
	}
	return fmt.Errorf("answered with the decision %.32q: after a call it must be allow, deny or replace", a.Decision)
}

func given(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
