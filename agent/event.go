package agent

import (
	"encoding/json"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/tool"
)

// EventType says what happened.
type EventType string

// The types of event, each with the fields that it sets.
const (
	RunStarted          EventType = "run_started"          // Header, Bundle; Text is the prompt
	AssistantDelta      EventType = "assistant_delta"      // Text
	AssistantMessage    EventType = "assistant_message"    // Text, Calls, Native
	ToolStarted         EventType = "tool_started"         // CallID, Tool, Input
	ToolProgress        EventType = "tool_progress"        // CallID, Tool, Done, Total, Text
	ToolCompleted       EventType = "tool_completed"       // CallID, Tool, Outcome, Output, Images
	PermissionRequested EventType = "permission_requested" // CallID, Tool, Input as it would run, Hook; Text is its reason
	PermissionResolved  EventType = "permission_resolved"  // CallID, Tool, Allowed
	AgentSpawned        EventType = "agent_spawned"        // CallID, Bundle; Text is the task
	AgentFinished       EventType = "agent_finished"       // CallID, Status, StoppedBy, Error, Usage
	CompactionCompleted EventType = "compaction_completed" // Kept; Text is the summary
	UsageReported       EventType = "usage"                // Usage, of one request
	Retry               EventType = "retry"                // Attempt, WaitMS, Error; the deltas since the last message are void
	Notice              EventType = "notice"               // Text
	RunFinished         EventType = "run_finished"         // Status, StoppedBy, Error, Usage; Text is the answer
)

// Event is one step of a conversation. A conversation is its events: each is stored before anyone hears of it.
type Event struct {
	Seq   int64     `json:"seq"` // counts from 1 through the whole conversation, with no gaps
	Type  EventType `json:"type"`
	Time  time.Time `json:"time"`
	RunID string    `json:"run_id"`
	Agent string    `json:"agent,omitempty"` // the subagent that it concerns, such as "1" or "1.2"
	*Header

	Text   string        `json:"text,omitempty"`
	Calls  []ToolCall    `json:"calls,omitempty"`
	Native *model.Native `json:"-"` // for the provider alone; a Store must keep it too

	CallID  string          `json:"call_id,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Done    float64         `json:"done,omitempty"`
	Total   float64         `json:"total,omitempty"`
	Hook    string          `json:"hook,omitempty"`
	Allowed *bool           `json:"allowed,omitempty"`
	Outcome string          `json:"outcome,omitempty"` // as in the audit log, or "skipped"
	Output  string          `json:"output,omitempty"`  // whole, as the post hooks left it
	Images  []tool.Content  `json:"images,omitempty"`

	Bundle  string `json:"bundle,omitempty"`
	Kept    int    `json:"kept,omitempty"` // how many of the latest messages follow the summary
	Attempt int    `json:"attempt,omitempty"`
	WaitMS  int64  `json:"wait_ms,omitempty"`

	Status    Status       `json:"status,omitempty"`
	StoppedBy Bound        `json:"stopped_by,omitempty"`
	Error     string       `json:"error,omitempty"`
	Usage     *model.Usage `json:"usage,omitempty"`
}

// EventSchema is the version of the events' format, which is also how a conversation is stored.
const EventSchema = 1

// Header is what a run starts with.
type Header struct {
	Schema        int      `json:"schema"`
	SessionID     string   `json:"session_id"`
	Workspace     string   `json:"workspace"`
	WorkspaceKind string   `json:"workspace_kind"`
	Model         string   `json:"model"`
	Provider      string   `json:"provider"`
	ContextFiles  []string `json:"context_files"`
	Skills        []string `json:"skills"`
	Tools         []string `json:"tools"`
}

// ToolCall is a call that a model has asked for.
type ToolCall struct {
	ID      string          `json:"id"`       // ours: the same in events, hook requests and the audit log
	ModelID string          `json:"model_id"` // the model's, which need not be unique
	Tool    string          `json:"tool"`
	Input   json.RawMessage `json:"input"` // an object, or else a string of what the model wrote
}
