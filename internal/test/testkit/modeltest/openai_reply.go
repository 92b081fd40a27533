package modeltest

import (
	"cmp"
	"net/http"
	"time"
)

func (openai) errorBody(f *fault) object {
	kind, code := "invalid_request_error", f.code
	switch {
	case f.status == http.StatusTooManyRequests:
		kind, code = "requests", "rate_limit_exceeded"
	case f.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return object{"error": object{"message": f.message, "type": kind, "param": nullable(f.param), "code": nullable(code)}}
}

func (d openai) errorEvent(message string) event {
	message = cmp.Or(message, "The server had an error while processing your request.")
	return event{data: encode(d.errorBody(&fault{status: http.StatusInternalServerError, message: message}))}
}

func (openai) overflow(m model) *fault {
	f := invalid("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", m.window, m.window+1)
	f.param, f.code = "messages", "context_length_exceeded"
	return f
}

func (openai) whole(a answer) object {
	message := object{"role": "assistant", "content": nil, "refusal": nil}
	field, text := openaiText(a)
	message[field] = nullable(text)
	if a.Reasoning != "" {
		message["reasoning"] = a.Reasoning
		message["reasoning_details"] = reasoningDetails(object{"text": a.Reasoning, "signature": sign(OpenAI, a.Reasoning)})
	}
	var calls []object
	for i, c := range a.Calls {
		calls = append(calls, openaiCall(a, i, cmp.Or(c.Arguments, "{}")))
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	choice := object{"index": 0, "message": message, "finish_reason": finishReason(a)}
	return completion(a, "chat.completion", []object{choice}, openaiUsage(a))
}

func (openai) events(a answer) []event {
	var events []event
	chunk := func(choices []object, usage object) {
		events = append(events, event{data: encode(completion(a, "chat.completion.chunk", choices, usage))})
	}
	for _, delta := range openaiDeltas(a) {
		chunk([]object{{"index": 0, "delta": delta, "finish_reason": nil}}, nil)
	}
	chunk([]object{{"index": 0, "delta": object{}, "finish_reason": finishReason(a)}}, nil)
	if a.prompt.streamUsage {
		chunk([]object{}, openaiUsage(a))
	}
	return append(events, event{data: []byte("[DONE]")})
}

func openaiDeltas(a answer) []object {
	all := []object{{"role": "assistant", "content": "", "refusal": nil}}
	for _, piece := range pieces(a.Reasoning) {
		all = append(all, object{"reasoning": piece, "reasoning_details": reasoningDetails(object{"text": piece})})
	}
	if a.Reasoning != "" {
		all = append(all, object{"reasoning_details": reasoningDetails(object{"signature": sign(OpenAI, a.Reasoning)})})
	}
	field, text := openaiText(a)
	for _, piece := range pieces(text) {
		all = append(all, object{field: piece})
	}
	for i, c := range a.Calls {
		head := openaiCall(a, i, "")
		head["index"] = i
		all = append(all, object{"tool_calls": []object{head}})
		for _, piece := range pieces(cmp.Or(c.Arguments, "{}")) {
			all = append(all, object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	return all
}

// openaiText returns a reply's text and its field: a refusal has one of its own.
func openaiText(a answer) (field, text string) {
	if a.Refusal {
		return "refusal", cmp.Or(a.Text, "I can't help with that.")
	}
	return "content", a.Text
}

func reasoningDetails(detail object) []object {
	detail["type"], detail["format"], detail["index"] = "reasoning.text", "unknown", 0
	return []object{detail}
}

func openaiCall(a answer, i int, arguments string) object {
	call := object{"id": a.Calls[i].ID, "type": "function", "function": object{"name": a.Calls[i].Name, "arguments": arguments}}
	if i == 0 && a.Reasoning != "" {
		call["extra_content"] = object{"google": object{"thought_signature": sign(OpenAI, a.Reasoning)}}
	}
	return call
}

func completion(a answer, kind string, choices []object, usage object) object {
	c := object{"id": "chatcmpl-" + a.id, "object": kind, "created": time.Now().Unix(), "model": a.prompt.Model, "choices": choices}
	if usage != nil || a.prompt.streamUsage {
		c["usage"] = usage
	}
	return c
}

// openaiUsage counts cached tokens within prompt_tokens.
func openaiUsage(a answer) object {
	return object{
		"prompt_tokens": a.InputTokens, "completion_tokens": a.OutputTokens, "total_tokens": a.InputTokens + a.OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": a.cacheRead},
	}
}

func finishReason(a answer) string {
	switch {
	case a.Cut:
		return "length"
	case len(a.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}
