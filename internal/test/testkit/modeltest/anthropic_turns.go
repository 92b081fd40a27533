package modeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A turn is one of Anthropic's messages.
type turn struct {
	Role    string
	Content blocks
}

var blockTypes = map[string][]string{
	"user":      {"text", "image", "tool_result"},
	"assistant": {"text", "thinking", "redacted_thinking", "tool_use"},
}

func (r *anthropicRequest) checkTurns(m model, signed *signedCalls) *fault {
	if len(r.Messages) == 0 {
		return invalid("messages: at least one message is required")
	}
	for i, t := range r.Messages {
		if f := t.check(i); f != nil {
			return f
		}
	}
	turns := merge(r.Messages)
	switch {
	case turns[0].Role != "user":
		return invalid(`messages: first message must use the "user" role`)
	case turns[len(turns)-1].Role != "user" && m.reasons:
		const prefill = "This model does not support assistant message prefill. The conversation must end with a user message."
		return cmp.Or(checkPairs(turns), invalid(prefill))
	}
	return cmp.Or(checkPairs(turns), checkThinking(turns, m, signed))
}

func (t turn) check(i int) *fault {
	switch {
	case blockTypes[t.Role] == nil:
		return invalid("messages.%d.role: Input should be 'user' or 'assistant'", i)
	case len(t.Content) == 0:
		return invalid("messages.%d: all messages must have non-empty content", i)
	}
	return t.Content.check(fmt.Sprintf("messages.%d.content", i), blockTypes[t.Role]...)
}

// merge joins neighbours of one role, as the service does.
func merge(turns []turn) []turn {
	var merged []turn
	for _, t := range turns {
		if len(merged) == 0 || merged[len(merged)-1].Role != t.Role {
			merged = append(merged, turn{Role: t.Role})
		}
		last := &merged[len(merged)-1]
		last.Content = append(last.Content, t.Content...)
	}
	return merged
}

// checkPairs wants each call answered once, at the start of the next turn.
func checkPairs(turns []turn) *fault {
	var open []string
	seen := map[string]bool{}
	for i, t := range turns {
		for j, b := range t.Content {
			switch {
			case b.Type == "tool_use" && seen[b.ID]:
				return invalid("messages.%d.content.%d: `tool_use` ids must be unique", i, j)
			case b.Type == "tool_use":
				seen[b.ID], open = true, append(open, b.ID)
			case b.Type == "tool_result":
				k := slices.Index(open, b.ToolUseID)
				if k < 0 {
					return invalid("messages.%d.content.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s", i, j, b.ToolUseID)
				}
				open = slices.Delete(open, k, k+1)
			case t.Role == "user" && len(open) > 0:
				return unansweredUse(i-1, open)
			}
		}
		if len(open) > 0 && (t.Role == "user" || i == len(turns)-1) {
			return unansweredUse(i, open)
		}
	}
	return nil
}

func unansweredUse(i int, ids []string) *fault {
	return invalid("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s", i, strings.Join(ids, ", "))
}

// checkThinking wants a call to come after the thinking that it was issued with.
func checkThinking(turns []turn, m model, signed *signedCalls) *fault {
	for i, t := range turns {
		var thought string
		for j, b := range t.Content {
			if b.Type == "thinking" {
				if j > 0 && !strings.HasSuffix(t.Content[0].Type, "thinking") {
					return invalid("messages.%d.content.0: If an assistant message contains any thinking blocks, "+
						"the first block must be `thinking`", i)
				}
				thought = *b.Thinking
			}
			if owed := signed.owed(Anthropic, m.id, b.ID); owed != "" && owed != thought {
				return invalid("messages.%d.content.0.type: Expected `thinking` or `redacted_thinking`, as issued with %s", i, b.ID)
			}
		}
	}
	return nil
}
