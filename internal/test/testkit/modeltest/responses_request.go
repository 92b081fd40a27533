package modeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// responses shares keys, models and errors with Chat Completions.
type responses struct{ openai }

var responsesFields = strings.Fields(`model input instructions tools tool_choice parallel_tool_calls max_tool_calls
	stream stream_options store include reasoning text max_output_tokens temperature top_p top_logprobs truncation
	prompt_cache_key prompt_cache_retention prompt_cache_options safety_identifier user metadata service_tier`)

type responsesRequest struct {
	Model, Instructions string
	Input               []item
	Stream              bool
	Include             []string
	Reasoning           struct{ Effort string }
	MaxOutput           *int   `json:"max_output_tokens"`
	CacheKey            string `json:"prompt_cache_key"`
	Tools               []struct {
		Type string
		function
	}
}

func (responses) parse(body []byte, signed *signedCalls) (*prompt, *fault) {
	var r responsesRequest
	if f := decodeOpenAI(body, responsesFields, &r); f != nil {
		return nil, f
	}
	m, f := openaiModel(r.Model)
	if f = cmp.Or(f, r.checkOptions(m), r.checkItems(signed), r.checkPairs()); f != nil {
		return nil, f
	}
	segments := []segment{{encode([]any{r.Tools, r.Instructions}), true}}
	for _, it := range r.Input {
		segments = append(segments, segment{encode(it), true})
	}
	return &prompt{Request: r.neutral(body), model: m, segments: segments, stream: r.Stream}, nil
}

func (r *responsesRequest) checkOptions(m model) *fault {
	switch {
	case len(r.Input) == 0:
		return badParam("input", "missing_required_parameter", "expected at least one item.")
	case !slices.Contains(openaiEfforts, r.Reasoning.Effort):
		return badParam("reasoning.effort", "invalid_value", "supported values are %q.", openaiEfforts[1:])
	case r.Reasoning.Effort != "" && !m.reasons:
		return badParam("reasoning.effort", "unsupported_parameter", "not supported with this model.")
	case slices.Contains(r.Include, "reasoning.encrypted_content") && !m.reasons:
		return badParam("include", "", "Encrypted content is not supported with this model.")
	case r.MaxOutput != nil && *r.MaxOutput < 16:
		return badParam("max_output_tokens", "integer_below_min_value", "expected a value of at least 16.")
	case len(r.CacheKey) > 64:
		return badParam("prompt_cache_key", "string_above_max_length", "expected at most 64 characters.")
	}
	seen := map[string]bool{}
	for i, t := range r.Tools {
		if f := t.check(fmt.Sprintf("tools[%d]", i), t.Type, seen); f != nil {
			return f
		}
	}
	return nil
}

// neutral joins the items of one reply into one message.
func (r *responsesRequest) neutral(body []byte) Request {
	n := Request{API: Responses, Model: r.Model, System: r.Instructions, Effort: r.Reasoning.Effort, Body: body}
	for _, t := range r.Tools {
		n.Tools = append(n.Tools, t.Name)
	}
	for _, it := range r.Input {
		switch {
		case it.Type == "function_call_output":
			result := it.Output.message("tool")
			result.CallID = it.CallID
			n.Messages = append(n.Messages, result)
		case it.Type == "function_call":
			if len(n.Messages) == 0 || n.Last().Role != "assistant" {
				n.Messages = append(n.Messages, Message{Role: "assistant"})
			}
			last := &n.Messages[len(n.Messages)-1]
			last.Calls = append(last.Calls, Call{it.CallID, it.Name, *it.Arguments})
		case it.Role == "system" || it.Role == "developer":
			n.System = strings.TrimPrefix(n.System+"\n"+it.Content.message("").Text, "\n")
		case it.Type == "message":
			n.Messages = append(n.Messages, it.Content.message(it.Role))
		}
	}
	return n
}
