package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/basisd/basisd/agent/model"
)

// Session is a conversation in a workspace. It holds nothing between runs, and needs no closing.
type Session interface {
	// ID names the conversation, for Resume.
	ID() string

	// Send makes one run: it gives the model a prompt, and goes on until the model has answered.
	// An empty prompt takes up a run that did not get that far.
	//
	// listen, which may be nil, hears every event in order, one at a time, and the run waits for it.
	// A bound is no error. With an error, the Report has a Status unless the run never started.
	Send(ctx context.Context, prompt string, listen func(Event)) (Report, error)

	private() // only a workspace makes one, so that it can gain methods
}

// Report is how a run ended.
type Report struct {
	Status    Status
	StoppedBy Bound
	Text      string      // the last thing that the model said
	Usage     model.Usage // its subagents' too
}

// Status is how a run stands.
type Status string

// The statuses. After any end the conversation can go on.
const (
	Running     Status = "running" // only a [Conversation] has it
	OK          Status = "ok"
	Stopped     Status = "stopped" // by a [Bound]
	Cancelled   Status = "cancelled"
	Failed      Status = "error"
	Interrupted Status = "interrupted" // its process died
)

var (
	// ErrNoPrompt is an empty prompt, in a conversation that has nothing left to answer.
	ErrNoPrompt = errors.New("the prompt is empty, and nothing is waiting for an answer")

	// ErrNoStore is a Resume where nothing is kept.
	ErrNoStore = errors.New("there is nothing to resume from: give the runtime a store")

	// ErrRefused fails a run whose model would not answer.
	ErrRefused = errors.New("the model, or its provider's filter, refused to answer")
)

// PromptError is a prompt that cannot be sent: it is too long, or misnames a template.
type PromptError struct{ Err error }

func (e *PromptError) Error() string { return e.Err.Error() }
func (e *PromptError) Unwrap() error { return e.Err }

// ElsewhereError is a conversation that belongs to another workspace.
type ElsewhereError struct{ ID, Workspace string }

func (e *ElsewhereError) Error() string {
	return fmt.Sprintf("conversation %s belongs to the workspace %s: resume it there", e.ID, e.Workspace)
}
