package loop

import (
	"fmt"
	"slices"
	"sync"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
)

// cancelledNotice parts a new prompt from a cancelled one. Without it a model would read the two as one request.
const cancelledNotice = "[The request above was cancelled. Do not go on with it, unless the message below asks you to.]"

// history is one agent's side of a conversation, since its last compaction.
// A call and a place for its result are added together, so the two are never parted, and results stay in call order.
type history struct {
	spawnedBy string // the call, for a subagent

	mu        sync.Mutex // for read_result, which runs beside other calls
	messages  []message
	prompt    string // the latest
	previous  agent.EventType
	cancelled bool // the last run was, so its prompt no longer stands
	floor     int  // the size that the last compaction left; negative until it has been measured
}

type message struct {
	model.Message
	tokens int // of everything up to an assistant's message, as the provider counted them

	// A result's.
	call              agent.ToolCall
	started, answered bool
	unapproved        bool // it has asked for approval, and has had no yes
}

func (h *history) apply(e agent.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch e.Type {
	case agent.RunStarted, agent.AgentSpawned:
		h.addPrompt(e.Text)
	case agent.RunFinished:
		h.cancelled = e.Status == agent.Cancelled
	case agent.AssistantMessage:
		h.addReply(e)
	case agent.UsageReported:
		if h.previous == agent.AssistantMessage { // else it is for a summary, or a reply that was of no use
			h.messages[h.lastReply()].tokens = usageOf(e).Total()
			if h.floor < 0 {
				h.floor = usageOf(e).Total()
			}
		}
	case agent.ToolStarted:
		h.result(e.CallID).started = true
	case agent.PermissionRequested, agent.PermissionResolved:
		h.result(e.CallID).unapproved = e.Allowed == nil || !*e.Allowed
	case agent.ToolCompleted:
		m := h.result(e.CallID)
		m.answered, m.Text, m.Images, m.IsError = true, e.Output, e.Images, e.Outcome != outcomeOK
	case agent.CompactionCompleted:
		h.compact(e.Text, e.Kept)
	}
	h.previous = e.Type
}

// addPrompt does nothing for a run with no prompt, which takes up the last one again.
func (h *history) addPrompt(text string) {
	if text == "" {
		return
	}
	if h.prompt = text; h.cancelled && h.awaitsAnswer() {
		text = paragraphs(cancelledNotice, text)
	}
	h.messages = append(h.messages, message{Message: model.Message{Role: model.User, Text: text}})
}

func (h *history) addReply(e agent.Event) {
	reply := model.Message{Role: model.Assistant, Text: e.Text, Native: e.Native}
	var results []message
	for _, c := range e.Calls {
		reply.Calls = append(reply.Calls, model.Call{ID: c.ModelID, Name: c.Tool, Arguments: argumentsOf(c)})
		results = append(results, message{
			Message: model.Message{Role: model.Tool, CallID: c.ModelID}, call: agent.ToolCall{ID: c.ID, Tool: c.Tool},
		})
	}
	h.messages = append(append(h.messages, message{Message: reply}), results...)
}

// result finds a call's result. One that is not there is an unanswered one of no consequence.
func (h *history) result(callID string) *message {
	for i := range slices.Backward(h.messages) {
		if h.messages[i].Role == model.Tool && h.messages[i].call.ID == callID {
			return &h.messages[i]
		}
	}
	return &message{}
}

func (h *history) output(callID string) (string, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.result(callID)
	return m.Text, m.answered
}

// lastReply is the index of the assistant's last message, or -1.
func (h *history) lastReply() int {
	i := len(h.messages) - 1
	for i >= 0 && h.messages[i].Role != model.Assistant {
		i--
	}
	return i
}

func (h *history) awaitsAnswer() bool { return h.lastReply() < len(h.messages)-1 }

func (h *history) unanswered() []message {
	return slices.DeleteFunc(slices.Clone(h.messages[h.lastReply()+1:]), func(m message) bool { return m.Role != model.Tool || m.answered })
}

// view is the history as the model gets it. canRead says whether it has read_result.
func (h *history) view(keepResults int, canRead bool) []model.Message {
	view, unseenFrom, results := make([]model.Message, len(h.messages)), h.lastReply(), 0
	for i, m := range slices.Backward(h.messages) {
		if view[i] = m.Message; m.Role != model.Tool {
			continue
		}
		rest := func(offset int) string {
			if !canRead {
				return ""
			}
			return fmt.Sprintf(`: %s with {"id": %q, "offset": %d} gives them`, ReadResultName, m.call.ID, offset)
		}
		if results++; keepResults > 0 && results > keepResults && i < unseenFrom && estimate(m.Message) > worthEliding {
			view[i].Text, view[i].Images = fmt.Sprintf("[an old result: its %d bytes are left out%s]", len(m.Text), rest(0)), nil
		} else {
			view[i].Text = headAndTail(m.Text, maxResult, rest)
		}
	}
	return view
}
