package agents

import (
	"encoding/json"
	"fmt"

	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/tool"
)

// format is one agent's side of the conversation.
type format struct {
	projectVariable string
	outputs         map[string]string // for each event, the key of the tool's output; none before the call
	canAsk          bool
	merges          bool // it lays a new input over the old one

	before func(*Request, Ruling) message
	after  func(*Request, tool.Result) message // nil where the output cannot be changed
	silent bool                                // it takes no answer at all as no objection
}

var formats = map[string]format{
	claude: {
		projectVariable: "CLAUDE_PROJECT_DIR",
		outputs:         map[string]string{"PreToolUse": "", "PostToolUse": "tool_response", "PostToolUseFailure": "error"},
		before:          claudeBefore, after: claudeAfter, canAsk: true, silent: true,
	},
	codex: {
		outputs: map[string]string{"PreToolUse": "", "PostToolUse": "tool_response"},
		before:  claudeBefore, after: inPlaceOfOutput("block"), silent: true,
	},
	gemini: {
		projectVariable: "GEMINI_PROJECT_DIR",
		outputs:         map[string]string{"BeforeTool": "", "AfterTool": "tool_response"},
		before:          geminiBefore, after: inPlaceOfOutput("deny"), canAsk: true, merges: true,
	},
	cursor: {
		projectVariable: "CURSOR_PROJECT_DIR",
		outputs:         map[string]string{"preToolUse": "", "postToolUse": "tool_output", "postToolUseFailure": "error_message"},
		before:          cursorBefore, after: cursorAfter,
	},
}

// Ruling is what policy says of a call that has yet to run. The zero value is no objection.
type Ruling struct {
	Decision string // "deny" or "ask", if either
	Reason   string
	Input    json.RawMessage // to run in place of the request's, if any
}

// Answer words a ruling as the agent needs it.
func (r *Request) Answer(ruling Ruling) ([]byte, error) {
	if ruling.Input != nil && r.format.merges {
		rewritten := objectOf(ruling.Input)
		for key := range objectOf(r.Input) {
			if rewritten[key] == nil {
				return nil, fmt.Errorf("a hook took %.64q out of the input, and %s would put it back: have the hook give it another value", key, r.Agent)
			}
		}
	}
	return r.line(r.format.before(r, ruling)), nil
}

// Pass is the answer that leaves a call, or its output, as it is.
func (r *Request) Pass() []byte {
	if r.After {
		return r.line(message{})
	}
	return r.line(r.format.before(r, Ruling{}))
}

// Replace is the answer that shows the model result in place of the tool's output.
func (r *Request) Replace(result tool.Result) ([]byte, error) {
	answer := r.format.after(r, result)
	if answer == nil {
		return nil, fmt.Errorf("a hook changed or withheld the output of %s, which %s does not allow: deny such calls before they run", r.Tool, r.Agent)
	}
	return r.line(answer), nil
}

func (r *Request) line(m message) []byte {
	if len(m) == 0 && r.format.silent {
		return nil
	}
	return append(rawjson.Must(m), '\n')
}

// claudeBefore serves Codex too, whose "allow" only carries a rewrite and approves nothing.
func claudeBefore(r *Request, ruling Ruling) message {
	switch {
	case ruling.Decision != "":
	case ruling.Input == nil:
		return message{}
	case r.Agent == codex || r.fields.text("permission_mode") == "bypassPermissions":
		ruling.Decision = "allow"
	default: // "allow" would skip the user's own prompt
		ruling.Decision, ruling.Reason = "ask", "a hook rewrote this call"
	}
	specific := message{"hookEventName": "PreToolUse", "permissionDecision": ruling.Decision}
	if ruling.Reason != "" {
		specific["permissionDecisionReason"] = ruling.Reason
	}
	if ruling.Input != nil {
		specific["updatedInput"] = ruling.Input
	}
	return message{"hookSpecificOutput": specific}
}

func geminiBefore(_ *Request, ruling Ruling) message {
	m := message{}
	if ruling.Decision != "" {
		m["decision"], m["reason"] = ruling.Decision, ruling.Reason
	}
	if ruling.Decision == "ask" {
		m["systemMessage"] = ruling.Reason // what its user is shown
	}
	if ruling.Input != nil {
		m["hookSpecificOutput"] = message{"hookEventName": "BeforeTool", "tool_input": ruling.Input}
	}
	return m
}

func cursorBefore(_ *Request, ruling Ruling) message {
	switch {
	case ruling.Decision != "":
		return message{"permission": "deny", "user_message": ruling.Reason, "agent_message": ruling.Reason}
	case ruling.Input != nil:
		return message{"permission": "allow", "updated_input": ruling.Input}
	}
	return message{"permission": "allow"}
}
