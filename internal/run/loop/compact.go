package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/tool"
)

const (
	bytesPerToken = 4 // a guess, for what the provider has not counted
	imageTokens   = 1600
	worthEliding  = 64 // tokens
)

func thresholdOf(c agent.Compaction, m model.Info) int {
	switch {
	case c.Threshold > 0:
		return c.Threshold
	case m.ContextWindow > 0:
		return m.ContextWindow * 3 / 4
	}
	return 50_000
}

func estimate(m model.Message) int {
	size := m.Size()
	if m.Role == model.Tool {
		size = min(size, maxResult)
	}
	return 1 + size/bytesPerToken + len(m.Images)*imageTokens
}

// size is the next request's tokens: the provider's last count, and a guess at what has come since.
func (w *worker) size(tools []tool.Spec) (tokens int) {
	for _, m := range slices.Backward(w.history.messages) {
		if m.tokens > 0 {
			return tokens + m.tokens
		}
		tokens += estimate(m.Message)
	}
	for _, s := range tools {
		tokens += (len(s.Description) + len(s.InputSchema)) / bytesPerToken
	}
	return tokens + len(w.system)/bytesPerToken
}

// compactIfDue lets a run go on if it fails: the context may well have room yet.
func (w *worker) compactIfDue(ctx context.Context, tools []tool.Spec) {
	threshold, size := thresholdOf(w.Compaction, w.Model), w.size(tools)
	// Tools and instructions can fill the threshold on their own, and no summary makes them smaller.
	if w.Compaction.Off || size < max(threshold, w.history.floor+threshold/4) {
		return
	}
	kept := max(tailToKeep(w.history.messages, threshold), w.history.unread())
	if kept >= len(w.history.messages)-1 {
		return
	}
	if err := w.compact(ctx, kept, threshold); err != nil && ctx.Err() == nil {
		w.history.floor = size
		_ = w.record(agent.Event{Type: agent.Notice, Text: err.Error()})
	}
}

// makeRoom answers an overflow. It alone may summarise what the model has yet to read.
func (w *worker) makeRoom(ctx context.Context, tools []tool.Spec) error {
	if len(w.history.messages) < 2 {
		return errors.New("the prompt is too long by itself, and there is nothing to summarise")
	}
	room := tighter(w.size(tools)/2, w.Model.ContextWindow/2)
	kept := tailToKeep(w.history.messages, room)
	if kept < w.history.unread() {
		const notice = "the latest messages are too long for the model, which will get only a summary and their start and end"
		_ = w.record(agent.Event{Type: agent.Notice, Text: notice})
	}
	return w.compact(ctx, kept, room)
}

// compact has all but the latest messages summarised. room is how many tokens the model is thought to take.
func (w *worker) compact(ctx context.Context, kept, room int) error {
	older := w.history.messages[:len(w.history.messages)-kept]
	for limit := room * 3; ; {
		transcript := transcribe(older, max(limit, minTranscript))
		messages := []model.Message{{Role: model.User, Text: transcript}}
		reply, err := w.ask(ctx, model.Request{Model: w.Model, System: summaryInstructions, Messages: messages}, func(string) {})
		if overflowed(err) && len(transcript) > minTranscript {
			limit = len(transcript) / 2
			continue
		}
		if err == nil && (reply.Stop != model.Done || strings.TrimSpace(reply.Text) == "") {
			err = errors.Join(errors.New("the model gave no whole summary"), w.record(w.charge(reply.Usage)))
		}
		if err != nil {
			return fmt.Errorf("summarising the conversation failed: %w", err)
		}
		return w.record(w.charge(reply.Usage), agent.Event{Type: agent.CompactionCompleted, Text: reply.Text, Kept: kept})
	}
}

func overflowed(err error) bool {
	failed, ok := errors.AsType[*model.Error](err)
	return ok && failed.Kind == model.Overflow
}

// unread counts the latest messages that the model has not answered, with the calls that they are results of.
func (h *history) unread() int {
	last := h.lastReply()
	if last >= 0 && len(h.messages[last].Calls) > 0 {
		last--
	}
	return len(h.messages) - 1 - last
}

// tailToKeep counts the messages that stay as they are. It never starts at a result.
func tailToKeep(messages []message, room int) (kept int) {
	whole, tail := 0, 0
	for _, m := range messages {
		whole += estimate(m.Message)
	}
	for i := len(messages) - 1; i > 0; i-- {
		tail += estimate(messages[i].Message)
		if fits := tail <= min(room/4, whole/2) || kept == 0 && tail <= room/2; !fits { // the latest has more claim: it is unread
			break
		}
		if messages[i].Role != model.Tool {
			kept = len(messages) - i
		}
	}
	return kept
}

func (h *history) compact(summary string, kept int) {
	tail := slices.Clone(h.messages[len(h.messages)-kept:])
	for i := range tail {
		tail[i].tokens = 0
	}
	text := "The conversation so far was too long to keep. This summary stands for its earlier part:\n\n" + summary
	if !slices.ContainsFunc(tail, func(m message) bool { return m.Role == model.User }) {
		text += "\n\nThe latest request, in its own words:\n\n" + shorten(h.prompt, maxResult)
	}
	h.messages, h.floor = append([]message{{Message: model.Message{Role: model.User, Text: text}}}, tail...), -1
}
