package hooks

import "encoding/json"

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
	// Grant is Allow, and skips the agent's own prompt. Only a rule gives it, and a Verdict has it as GrantedBy.
	Grant Decision = "grant"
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
	DryRun    bool            `json:"dry_run,omitempty"` // the call is only being judged, so the hook should change no state

	Marks   []string `json:"marks"`   // the session's and the workspace's
	Repeats int      `json:"repeats"` // how many times in a row the session has already made this very call

	// After the call: a structured result as itself, and any other as a JSON string.
	Output  json.RawMessage `json:"output,omitempty"`
	IsError bool            `json:"-"`

	Session string `json:"session_id,omitempty"` // the conversation, if the caller named one
	Dir     string `json:"cwd,omitempty"`        // the folder that an agent's own tool works from
	Foreign bool   `json:"-"`                    // the tool is the agent's own
	Like    string `json:"like,omitempty"`       // its other name: basisd's for such a tool, or a bridged tool's before it was made legal
}

// Action is what a call does, whichever tool or agent does it. Paths are clean,
// with links resolved, and relative to the workspace's root when inside it.
type Action struct {
	Kind     string     `json:"kind"`     // "shell", "read", "write", "search" or "other"
	Commands [][]string `json:"commands"` // each simple command as its arguments, the program by its base name
	Reads    []string   `json:"reads"`
	Writes   []string   `json:"writes"`
	Removes  []string   `json:"removes"` // those of Writes that are deleted with all that is in them
	Opaque   bool       `json:"opaque"`  // which program will run cannot be known
	Hosts    []string   `json:"hosts"`   // that the call names, in lower case and without a port
	Env      []string   `json:"env"`     // each NAME=value that the call sets, with unknown parts as written
}

// Answer is a participant's reply.
type Answer struct {
	Decision Decision
	Reason   string          // for Deny and Ask
	Input    json.RawMessage // for Modify, and if it likes for Ask: the whole new input
	Output   json.RawMessage // for Replace: a JSON string for text, or an object
	IsError  *bool           // for Replace; nil keeps the tool's own verdict
}
