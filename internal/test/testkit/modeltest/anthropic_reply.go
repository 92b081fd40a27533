package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
)

const statusOverloaded = 529

var anthropicErrors = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusPaymentRequired:       "billing_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	statusOverloaded:                 "overloaded_error",
}

func (anthropic) errorBody(f *fault) object {
	kind := "invalid_request_error"
	if f.status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	failure := object{"type": cmp.Or(anthropicErrors[f.status], kind), "message": f.message}
	return object{"type": "error", "request_id": "req_mock", "error": failure}
}

func (d anthropic) errorEvent(message string) event {
	return named("error", d.errorBody(&fault{status: statusOverloaded, message: cmp.Or(message, "Overloaded")}))
}

func (anthropic) overflow(m model) *fault {
	return invalid("prompt is too long: %d tokens > %d maximum", m.window+1, m.window)
}

// An outputBlock is a block of a reply, both whole and as it is streamed.
type outputBlock struct {
	whole, start object
	deltas       []object
}

func outputBlocks(a answer) []outputBlock {
	var all []outputBlock
	if a.Reasoning != "" {
		signature := sign(Anthropic, a.Reasoning)
		all = append(all, outputBlock{
			object{"type": "thinking", "thinking": a.Reasoning, "signature": signature},
			object{"type": "thinking", "thinking": "", "signature": ""},
			append(deltas("thinking_delta", "thinking", pieces(a.Reasoning)...), deltas("signature_delta", "signature", signature)...),
		})
	}
	if a.Text != "" {
		all = append(all, outputBlock{
			object{"type": "text", "text": a.Text},
			object{"type": "text", "text": ""},
			deltas("text_delta", "text", pieces(a.Text)...),
		})
	}
	for _, c := range a.Calls {
		input := json.RawMessage(c.Arguments)
		if !json.Valid(input) { // only a stream can carry malformed arguments
			input = json.RawMessage("{}")
		}
		all = append(all, outputBlock{
			object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": input},
			object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}},
			deltas("input_json_delta", "partial_json", append([]string{""}, pieces(c.Arguments)...)...),
		})
	}
	return all
}

func deltas(kind, field string, parts ...string) []object {
	var all []object
	for _, part := range parts {
		all = append(all, object{"type": kind, field: part})
	}
	return all
}

func (anthropic) whole(a answer) object {
	content := []object{}
	for _, b := range outputBlocks(a) {
		content = append(content, b.whole)
	}
	return anthropicMessage(a, content, stopReason(a), a.OutputTokens)
}

func (anthropic) events(a answer) []event {
	events := []event{named("message_start", object{"message": anthropicMessage(a, []object{}, "", 1)})}
	for i, b := range outputBlocks(a) {
		events = append(events, named("content_block_start", object{"index": i, "content_block": b.start}), named("ping", object{}))
		for _, delta := range b.deltas {
			events = append(events, named("content_block_delta", object{"index": i, "delta": delta}))
		}
		events = append(events, named("content_block_stop", object{"index": i}))
	}
	stop := object{"stop_reason": stopReason(a), "stop_sequence": nil}
	return append(events,
		named("message_delta", object{"delta": stop, "usage": anthropicUsage(a, a.OutputTokens)}),
		named("message_stop", object{}))
}

func named(name string, data object) event {
	data["type"] = name
	return event{name, encode(data)}
}

func anthropicMessage(a answer, content []object, stop string, output int) object {
	return object{
		"type": "message", "id": "msg_" + a.id, "role": "assistant", "model": a.prompt.Model, "content": content,
		"stop_reason": nullable(stop), "stop_sequence": nil, "usage": anthropicUsage(a, output),
	}
}

// anthropicUsage counts cached tokens apart from input_tokens.
func anthropicUsage(a answer, output int) object {
	return object{
		"input_tokens": a.InputTokens - a.cacheRead - a.cacheWrite, "output_tokens": output,
		"cache_read_input_tokens": a.cacheRead, "cache_creation_input_tokens": a.cacheWrite,
	}
}

func stopReason(a answer) string {
	switch {
	case a.Refusal:
		return "refusal"
	case a.Cut:
		return "max_tokens"
	case len(a.Calls) > 0:
		return "tool_use"
	}
	return "end_turn"
}
