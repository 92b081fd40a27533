package chain

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/internal/policy/rule"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Request is a call, as the chain is asked about it.
type Request struct {
	hooks.Request
	Copy *launch.Copy // nil but in a private copy, whose actions must tell nothing of the disk outside it

	// What an agent that runs the tool itself cannot do, as host.Foreign has it.
	Rewrite    func(json.RawMessage) error
	Unreviewed bool

	Store   state.Store
	At      time.Time // when the call is taken to be made, if not now
	Answers []string  // the folders of people's answers, and of the state, which no call may write

	state        *state.State // nil if no hook uses it, or with stateErr
	stateErr     error
	trustedMarks []string // all that a hook from outside the repository sees

	plan   tool.Plan
	facts  *rule.Facts
	result tool.Result // after the call
}

// about fills in what the plan says.
func (r *Request) about(plan tool.Plan) {
	r.plan, r.Input = plan, plan.Input.JSON()
	if r.Foreign && filepath.IsAbs(plan.Dir) {
		r.Dir = plan.Dir
	}
	r.does(r.actionOf(plan), r.Workspace)
}

// seenFrom words the request for a hook of the workspace at outer, which is around the caller's.
func (r *Request) seenFrom(outer string) {
	inner := r.Workspace
	r.Workspace, r.Dir = outer, cmp.Or(r.Dir, inner)
	r.does(action.Around(r.plan, inner, outer), inner)
}

// does takes the action of a call made in the workspace at dir.
func (r *Request) does(a action.Action, dir string) {
	r.Action = published(a)
	r.facts = &rule.Facts{Action: a, Tool: r.Tool, Workspace: r.Workspace, Agent: r.Agent, Input: r.plan.Input.Fields()}
	plan, root, private := r.plan, r.Workspace, r.Copy != nil
	r.facts.Plain = func() bool { return action.IsPlain(plan, dir, root, private) }
}

// published is the part of an action that programs and people get.
func published(a action.Action) hooks.Action {
	return hooks.Action{
		Kind: a.Kind, Commands: a.Commands, Reads: a.Reads, Writes: a.Writes, Removes: a.Removes,
		Opaque: a.Opaque, Hosts: a.Hosts, Env: a.Env,
	}
}

func (r *Request) actionOf(plan tool.Plan) action.Action {
	if r.Copy != nil {
		return action.InCopy(plan, r.Workspace)
	}
	return action.Of(plan, r.Workspace)
}

// reply is a participant's answer, with what must not be repeated from it.
type reply struct {
	hooks.Answer
	secrets child.Secrets // that the participant was given
	change  *state.Change // of a rule that holds
	rule    string        // which of a pack's gave it
	result  *tool.Result  // for Replace, in place of Output: one that keeps its parts
}

// line encodes the request for a program. A resident's has an id.
func (r Request) line(id string) []byte {
	wire := struct {
		Schema int    `json:"hook_schema"`
		ID     string `json:"id,omitempty"`
		hooks.Request
		IsError *bool `json:"is_error,omitempty"`
	}{Schema: 1, ID: id, Request: r.Request}
	if r.Event == hooks.PostToolUse {
		wire.IsError = &r.IsError
	}
	return append(rawjson.Must(wire), '\n')
}

// parseAnswer reads a program's reply. It reads keys by their exact names and
// refuses repeats, so that a reply cannot say two things.
func parseAnswer(data []byte) (reply, error) {
	members, err := rawjson.Members(data)
	if err != nil {
		return reply{}, fmt.Errorf("printed %w", err)
	}
	a := reply{Answer: hooks.Answer{Input: members["input"], Output: members["output"]}}
	for key, target := range map[string]any{"decision": &a.Decision, "reason": &a.Reason, "is_error": &a.IsError} {
		if raw, ok := members[key]; ok && json.Unmarshal(raw, target) != nil {
			return reply{}, fmt.Errorf("answered with a %q of the wrong type", key)
		}
	}
	return a, nil
}

// check reports why an answer does not fit the event.
func (a reply) check(event hooks.Event) error {
	before := event == hooks.PreToolUse
	switch {
	case a.Decision == hooks.Allow && (given(a.Input) || given(a.Output)):
		return errors.New(`answered "allow" with a new "input" or "output": a change needs "modify" or "replace"`)
	case a.Decision == hooks.Allow, a.Decision == hooks.Deny, a.Decision == hooks.Ask && before:
		return nil
	case a.Decision == hooks.Modify && before:
		if !rawjson.IsObject(a.Input) {
			return errors.New(`answered "modify" without an "input" object`)
		}
		return nil
	case a.Decision == hooks.Replace && !before:
		if a.result == nil && !json.Valid(a.Output) {
			return errors.New(`answered "replace" without an "output"`)
		}
		return nil
	case before:
		return fmt.Errorf("answered with the decision %.32q: before a call it must be allow, deny, modify or ask", a.Decision)
	}
	return fmt.Errorf("answered with the decision %.32q: after a call it must be allow, deny or replace", a.Decision)
}

func given(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
