package acp

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	sdk "github.com/coder/acp-go-sdk"
)

// translator turns events into updates, as they happen or from the store.
type translator struct {
	root      string
	send      func(sdk.SessionUpdate)
	replaying bool

	streamed bool            // some of the reply under way has been sent
	open     map[string]bool // the calls that have yet to end
}

func (s *session) newTeller(replaying bool) *translator {
	return &translator{root: s.workspace.Root(), send: s.send, replaying: replaying, open: map[string]bool{}}
}

func (t *translator) tell(e agent.Event) {
	own := e.Agent == "" // a subagent's answer is the output of the call that spawned it
	switch e.Type {
	case agent.RunStarted:
		if t.replaying && e.Text != "" {
			t.send(sdk.UpdateUserMessageText(e.Text))
		}
	case agent.AssistantDelta:
		if own && !t.replaying {
			t.streamed = true
			t.send(sdk.UpdateAgentMessageText(e.Text))
		}
	case agent.AssistantMessage:
		if own && !t.streamed && e.Text != "" {
			t.send(sdk.UpdateAgentMessageText(e.Text))
		}
		t.streamed = t.streamed && !own
		for _, call := range e.Calls {
			t.announce(e.Agent, call)
		}
	case agent.Retry:
		if own && t.streamed { // what was sent cannot be taken back
			t.streamed = false
			t.send(sdk.UpdateAgentMessageText("\n\n(The reply broke off, and starts again.)\n\n"))
		} else if !t.replaying {
			t.note("Trying again: %s", e.Error)
		}
	case agent.Notice:
		t.note("%s", e.Text)
	case agent.CompactionCompleted:
		if own {
			t.note("Summarised the conversation so far.")
		}
	case agent.RunFinished:
		if e.Status == agent.Stopped {
			t.note("Stopped by %s.", e.StoppedBy)
		} else if t.replaying && e.Error != "" {
			t.note("Failed: %s", e.Error)
		}
	default:
		t.follow(e)
	}
}

// note says something of our own. As a message it would pass for the model's.
func (t *translator) note(format string, args ...any) {
	t.send(sdk.UpdateAgentThoughtText(fmt.Sprintf(format+"\n", args...)))
}

func (t *translator) announce(subagent string, call agent.ToolCall) {
	t.open[call.ID] = true
	c := describe(t.root, subagent, call.Tool, call.Input)
	t.send(sdk.StartToolCall(sdk.ToolCallId(call.ID), c.title, sdk.WithStartKind(c.kind), sdk.WithStartLocations(c.locations),
		sdk.WithStartRawInput(call.Input), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
}

// follow reports the course of a call.
func (t *translator) follow(e agent.Event) {
	update := func(changes ...sdk.ToolCallUpdateOpt) {
		t.send(sdk.UpdateToolCall(sdk.ToolCallId(e.CallID), changes...))
	}
	switch {
	case e.Type == agent.ToolCompleted:
		delete(t.open, e.CallID)
		status, content := sdk.ToolCallStatusFailed, verbatim(e.Output)
		if e.Outcome == string(host.OK) {
			status = sdk.ToolCallStatusCompleted
		}
		for _, image := range e.Images {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MIMEType)))
		}
		raw := map[string]string{"outcome": e.Outcome, "output": shown(e.Output)}
		update(sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content), sdk.WithUpdateRawOutput(raw))
	case e.Type == agent.PermissionRequested: // a hook may have rewritten the input
		c := describe(t.root, e.Agent, e.Tool, e.Input)
		update(sdk.WithUpdateStatus(sdk.ToolCallStatusPending), sdk.WithUpdateTitle(c.title),
			sdk.WithUpdateLocations(c.locations), sdk.WithUpdateRawInput(e.Input))
	case t.replaying:
	case e.Type == agent.ToolStarted, e.Type == agent.PermissionResolved && *e.Allowed:
		update(sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress))
	case e.Type == agent.ToolProgress && e.Text != "":
		update(sdk.WithUpdateContent(verbatim(e.Text)))
	}
}

// giveUp ends the calls of which no more will be heard.
func (t *translator) giveUp() {
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		const output = "interrupted: it may or may not have had its effect"
		t.follow(agent.Event{Type: agent.ToolCompleted, CallID: id, Outcome: string(host.Interrupted), Output: output})
	}
}
