package modeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxCallID = 40

type chatMessage struct {
	Role    string
	Content parts      `json:",omitzero"`
	Calls   []chatCall `json:"tool_calls,omitzero"`
	CallID  string     `json:"tool_call_id,omitzero"`
	Details []struct {
		Type, Text, Signature string
	} `json:"reasoning_details,omitzero"`
}

type chatCall struct {
	ID, Type string
	Function struct {
		Name      string
		Arguments *string
	}
	Extra struct {
		Google struct {
			Signature string `json:"thought_signature"`
		}
	} `json:"extra_content,omitzero"`
}

type part struct {
	Type  string
	Text  string                       `json:",omitzero"`
	Image struct{ URL, Detail string } `json:"image_url,omitzero"`
}

type parts []part

func (ps *parts) UnmarshalJSON(data []byte) error { return decodeContent(data, (*[]part)(ps)) }

func (m chatMessage) isSystem() bool { return m.Role == "system" || m.Role == "developer" }

func (m chatMessage) neutral() Message {
	n := Message{Role: m.Role, CallID: m.CallID}
	var texts []string
	for _, p := range m.Content {
		if p.Type == "image_url" {
			n.Images++
		} else {
			texts = append(texts, p.Text)
		}
	}
	n.Text = strings.Join(texts, "\n")
	for _, c := range m.Calls {
		n.Calls = append(n.Calls, Call{c.ID, c.Function.Name, *c.Function.Arguments})
	}
	return n
}

func (r *openaiRequest) checkMessages(signed *signedCalls) *fault {
	for i, m := range r.Messages {
		at := fmt.Sprintf("messages[%d]", i)
		if f := cmp.Or(m.checkShape(at), m.checkContent(at), m.checkCalls(at), m.checkReasoning(at, r.Model, signed)); f != nil {
			return f
		}
	}
	first := slices.IndexFunc(r.Messages, func(m chatMessage) bool { return !m.isSystem() })
	if first < 0 || r.Messages[first].Role != "user" {
		return badParam("messages", "", "the first message after the system's must have role 'user'.")
	}
	return r.checkPairs()
}

func (m chatMessage) checkShape(at string) *fault {
	switch {
	case !m.isSystem() && m.Role != "user" && m.Role != "assistant" && m.Role != "tool":
		return badParam(at+".role", "invalid_value", "supported values are 'system', 'developer', 'user', 'assistant' and 'tool'.")
	case m.Calls != nil && len(m.Calls) == 0:
		return badParam(at+".tool_calls", "empty_array", "empty array. Expected an array with minimum length 1.")
	case m.Content == nil && m.Calls == nil:
		return badParam(at+".content", "", "expected a string, got null.")
	case m.Content != nil && len(m.Content) == 0:
		return badParam(at+".content", "empty_array", "empty array. Expected an array with minimum length 1.")
	}
	return nil
}

func (m chatMessage) checkContent(at string) *fault {
	at += ".content"
	for _, p := range m.Content {
		switch {
		case p.Type != "text" && p.Type != "image_url":
			return badParam(at, "invalid_value", "supported types are 'text' and 'image_url'.")
		case p.Type == "image_url" && m.Role != "user":
			return badParam(at, "invalid_value", "Image URLs are only allowed for messages with role 'user'.")
		case p.Type == "image_url" && !isImageURL(p.Image.URL):
			return badParam(at, "invalid_image_format", "expected a URL, or a base64 data URL of one of %q.", imageTypes)
		case p.Type == "text" && strings.TrimSpace(p.Text) == "" && m.Role != "tool" && m.Calls == nil:
			return badParam(at, "", "text must not be empty.")
		}
	}
	return nil
}

func isImageURL(url string) bool {
	rest, inline := strings.CutPrefix(url, "data:")
	mediaType, data, _ := strings.Cut(rest, ";base64,")
	return inline && isImage(mediaType, data) || strings.HasPrefix(url, "http")
}

// checkCalls lets a later message use an id again, as the service does.
func (m chatMessage) checkCalls(path string) *fault {
	seen := map[string]bool{}
	for i, c := range m.Calls {
		at := fmt.Sprintf("%s.tool_calls[%d]", path, i)
		switch {
		case c.ID == "" || len(c.ID) > maxCallID:
			return badParam(at+".id", "invalid_value", "expected a string of 1 to %d characters.", maxCallID)
		case seen[c.ID]:
			return badParam(at+".id", "invalid_value", "duplicate value %s.", c.ID)
		case c.Type != "function":
			return badParam(at+".type", "invalid_value", "expected 'function'.")
		case !openaiName.MatchString(c.Function.Name):
			return badName(at + ".function")
		case c.Function.Arguments == nil:
			return badParam(at+".function.arguments", "missing_required_parameter", "expected a string.")
		}
		seen[c.ID] = true
	}
	return nil
}

// checkReasoning takes reasoning_details either as they were streamed or merged into one.
func (m chatMessage) checkReasoning(at, model string, signed *signedCalls) *fault {
	var text, signature string
	for _, d := range m.Details {
		if d.Type == "reasoning.text" {
			text, signature = text+d.Text, signature+d.Signature
		}
	}
	if len(m.Details) > 0 && signature != sign(OpenAI, text) {
		return badParam(at+".reasoning_details", "", "invalid signature.")
	}
	for _, c := range m.Calls {
		owed, got := signed.owed(OpenAI, model, c.ID), c.Extra.Google.Signature
		switch {
		case owed == "":
		case got == "":
			return invalid("Function call %s is missing a thought_signature.", c.ID)
		case got != sign(OpenAI, owed):
			return invalid("Corrupted thought signature in function call %s.", c.ID)
		case text != owed:
			return badParam(at+".reasoning_details", "", "must be preserved for function call %s.", c.ID)
		}
	}
	return nil
}

// checkPairs wants each call answered once, before any other message.
func (r *openaiRequest) checkPairs() *fault {
	var open []string
	for i, m := range r.Messages {
		if m.Role == "tool" {
			k := slices.Index(open, m.CallID)
			if k < 0 {
				const orphan = "messages with role 'tool' must be a response to a preceding message with 'tool_calls'."
				return badParam(fmt.Sprintf("messages[%d].role", i), "", orphan)
			}
			open = slices.Delete(open, k, k+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, c := range m.Calls {
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 {
		return badParam("messages", "", "these tool_call_ids did not have response messages: %s", strings.Join(open, ", "))
	}
	return nil
}
