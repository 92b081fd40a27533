// Package tool is the contract that every kind of tool meets: declared
// commands, plugins and Go code in the host's own process.
//
// Implement [Tool], or wrap a typed function with [Func].
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// Tool is something an agent can call. If it is also an io.Closer, the
// workspace or runtime that holds it closes it.
type Tool interface {
	// Spec describes the tool. It is read once, when the tool is registered.
	Spec() Spec

	// Call runs the tool on input that is valid and has passed every hook.
	// Calls may be concurrent, and must end when ctx does. An error reaches
	// the caller as a result marked IsError.
	Call(ctx context.Context, call Call) (Result, error)
}

// Spec is what a model is told about a tool.
type Spec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	SideEffect  SideEffect      `json:"side_effect"`

	// OutputSchema describes a result's structured output. basisd passes it on, and does not enforce it.
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	// MCP is an object of further members for MCP clients: title, annotations, icons and _meta.
	MCP json.RawMessage `json:"mcp,omitempty"`
}

// SideEffect says how far a call can reach.
type SideEffect string

const (
	// ReadOnly tools change nothing. Only basisd's built-in tools are believed when they claim it.
	ReadOnly SideEffect = "read_only"
	// Process tools act on this machine. It is the default.
	Process SideEffect = "process"
	// External tools also act on other systems.
	External SideEffect = "external"
)

// Call is one request to a tool.
type Call struct {
	ID        string          // the call's id in hook requests and the audit log
	Workspace string          // the canonical root of the calling workspace
	Agent     string          // who is calling, as the caller named itself
	Input     json.RawMessage // a JSON object on one line

	// OnProgress receives what Report is given. It may be nil.
	OnProgress func(Progress)
}

// Progress is a running call's word on how far it has come.
type Progress struct {
	Done    float64
	Total   float64 // zero when unknown
	Message string
}

// Report tells the caller of progress, if the caller is listening.
func (c Call) Report(p Progress) {
	if c.OnProgress != nil {
		c.OnProgress(p)
	}
}

// MaxNameLength is the longest name that every model provider accepts.
const MaxNameLength = 64

// CheckName reports why name cannot name a tool.
func CheckName(name string) error {
	if name == "" || len(name) > MaxNameLength || strings.ContainsFunc(name, outsideName) {
		return fmt.Errorf("%.80q is not a valid name: use 1 to %d of A-Z, a-z, 0-9, _ and -", name, MaxNameLength)
	}
	if strings.HasPrefix(name, "mcp__") {
		return fmt.Errorf("%q is not a valid name: mcp__ is reserved for the tools of MCP servers", name)
	}
	return nil
}

func outsideName(r rune) bool {
	inside := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
	return !inside
}
