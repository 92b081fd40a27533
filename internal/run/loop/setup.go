package loop

import (
	"context"
	"encoding/json"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/tool"
)

// Setup is what a Session is made of. A workspace fills it in.
type Setup struct {
	Provider   model.Provider
	Model      model.Info
	Effort     string
	System     func(offers func(tool string) bool) string // the prompt, for an agent with that roster
	Compaction agent.Compaction
	Budget     agent.Budget // of each run
	Tools      Toolbox
	Store      agent.Store // may be nil

	Bundle  *Bundle  // the kind of agent that the conversation's own is; may be nil
	Bundles []Bundle // that spawn can start
	NoRoles bool     // spawn may not invent one

	Root   string       // the workspace's, which tags the conversation
	Header agent.Header // the fields that only the workspace knows

	Expand func(prompt string) (string, error) // applies templates; may be nil
}

// Toolbox is all that a run knows of its workspace.
type Toolbox interface {
	// Hold keeps the workspace open for a run until release is called. The context ends when the workspace starts to close.
	Hold(ctx context.Context) (held context.Context, release func(), err error)

	// List returns the tools on offer at this moment, by name, with a bundle's own if one is named.
	List(ctx context.Context, bundle string) []tool.Spec

	// Call makes a governed call. A refusal too is a result, for the model to read. The outcome is the audit log's.
	Call(ctx context.Context, c Call) (result tool.Result, outcome string)
}

// Call is one of a run's calls, on its way to the workspace.
type Call struct {
	ID      string
	Tool    string
	Input   json.RawMessage
	Session string
	Bundle  string
	Agent   string                 // as hooks and the log name the caller
	Offers  func(tool string) bool // the caller's own roster, which is within the workspace's

	OnProgress func(tool.Progress)
	Ask        func(ctx context.Context, q Question, approver func() (bool, error)) (bool, error) // called in the approver's place
}

// Question is a host.Approval.
type Question struct {
	CallID, Tool    string
	Input           json.RawMessage
	Action          hooks.Action
	AskedBy, Reason string
}
