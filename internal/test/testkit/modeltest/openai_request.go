package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type openai struct{}

var (
	openaiFields = strings.Fields(`model messages tools tool_choice parallel_tool_calls stream stream_options
		max_tokens max_completion_tokens reasoning_effort temperature top_p n stop seed store user metadata
		frequency_penalty presence_penalty logprobs top_logprobs logit_bias prompt_cache_key
		prompt_cache_retention prompt_cache_options safety_identifier audio modalities moderation service_tier
		verbosity function_call functions prediction response_format web_search_options`)
	openaiEfforts = []string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}
	openaiName    = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
)

const maxTools = 128

type openaiRequest struct {
	Model         string
	Messages      []chatMessage
	Tools         []openaiTool
	Stream        bool
	StreamOptions map[string]bool `json:"stream_options"`
	Effort        string          `json:"reasoning_effort"`
	MaxTokens     int             `json:"max_tokens"`
	MaxCompletion int             `json:"max_completion_tokens"`
	ToolChoice    any             `json:"tool_choice"`
	Parallel      *bool           `json:"parallel_tool_calls"`
}

type openaiTool struct {
	Type     string
	Function function
}

type function struct {
	Name, Description string
	Parameters        json.RawMessage
}

// badParam is OpenAI's refusal of one parameter.
func badParam(param, code, format string, args ...any) *fault {
	f := invalid("Invalid '%s': %s", param, fmt.Sprintf(format, args...))
	f.param, f.code = param, code
	return f
}

// admit quotes the ends of a wrong key, as the service does.
func (openai) admit(h http.Header) *fault {
	key, ok := strings.CutPrefix(h.Get("Authorization"), "Bearer ")
	switch {
	case !ok:
		return &fault{status: http.StatusUnauthorized, message: "You didn't provide an API key."}
	case key != Key:
		masked := key[:len(key)/4] + "****" + key[len(key)-len(key)/4:]
		return &fault{status: http.StatusUnauthorized, code: "invalid_api_key", message: "Incorrect API key provided: " + masked + "."}
	}
	return nil
}

func (openai) parse(body []byte, signed *signedCalls) (*prompt, *fault) {
	var r openaiRequest
	if f := decodeOpenAI(body, openaiFields, &r); f != nil {
		return nil, f
	}
	m, f := openaiModel(r.Model)
	if f = cmp.Or(f, r.checkOptions(m), r.checkTools(), r.checkMessages(signed)); f != nil {
		return nil, f
	}
	return &prompt{r.neutral(body), m, r.segments(), r.Stream, r.StreamOptions["include_usage"]}, nil
}

func decodeOpenAI(body []byte, known []string, v any) *fault {
	switch unknown, err := decode(body, known, v); {
	case err != nil:
		return invalid("We could not parse the JSON body of your request: %v", err)
	case unknown != "":
		return &fault{http.StatusBadRequest, "Unknown parameter: '" + unknown + "'.", unknown, "unknown_parameter"}
	}
	return nil
}

func openaiModel(id string) (model, *fault) {
	i := indexOf(openaiModels, id)
	switch {
	case id == "":
		return model{}, invalid("you must provide a model parameter")
	case i < 0:
		message := "The model `" + id + "` does not exist or you do not have access to it."
		return model{}, &fault{status: http.StatusNotFound, code: "model_not_found", message: message}
	case openaiModels[i].output == 0:
		return model{}, &fault{status: http.StatusNotFound, param: "model", message: "This is not a chat model."}
	}
	return openaiModels[i], nil
}

func (r *openaiRequest) checkOptions(m model) *fault {
	switch {
	case r.StreamOptions != nil && !r.Stream:
		return badParam("stream_options", "", "only allowed when 'stream' is enabled.")
	case !slices.Contains(openaiEfforts, r.Effort):
		return badParam("reasoning_effort", "invalid_value", "supported values are %q.", openaiEfforts[1:])
	case r.Effort != "" && !m.reasons:
		return badParam("reasoning_effort", "unsupported_parameter", "not supported with this model.")
	case r.MaxTokens != 0 && m.reasons:
		return badParam("max_tokens", "unsupported_parameter", "not supported with this model. Use 'max_completion_tokens' instead.")
	case max(r.MaxTokens, r.MaxCompletion) > m.output:
		return badParam("max_tokens", "invalid_value", "this model supports at most %d completion tokens.", m.output)
	case r.Tools == nil && r.ToolChoice != nil:
		return badParam("tool_choice", "", "only allowed when 'tools' are specified.")
	case r.Tools == nil && r.Parallel != nil:
		return badParam("parallel_tool_calls", "", "only allowed when 'tools' are specified.")
	case r.Tools != nil && len(r.Tools) == 0:
		return badParam("tools", "empty_array", "empty array. Expected an array with minimum length 1.")
	case len(r.Tools) > maxTools:
		return badParam("tools", "array_above_max_length", "array too long. Expected an array with maximum length %d.", maxTools)
	}
	return nil
}

func (r *openaiRequest) checkTools() *fault {
	seen := map[string]bool{}
	for i, t := range r.Tools {
		if f := t.Function.check(fmt.Sprintf("tools[%d].function", i), t.Type, seen); f != nil {
			return f
		}
	}
	return nil
}

func (fn function) check(at, toolType string, seen map[string]bool) *fault {
	switch {
	case toolType != "function":
		return badParam(at, "invalid_value", "expected the type 'function'.")
	case !openaiName.MatchString(fn.Name):
		return badName(at)
	case seen[fn.Name]:
		return invalid("Duplicate function declaration found: %s", fn.Name)
	case fn.Parameters != nil && !isPlainObject(fn.Parameters):
		return badParam(at+".parameters", "invalid_function_parameters",
			"schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.")
	}
	seen[fn.Name] = true
	return nil
}

func badName(at string) *fault {
	return badParam(at+".name", "invalid_value", "string does not match pattern '%s'.", openaiName)
}

func isPlainObject(schema []byte) bool {
	var s object
	return json.Unmarshal(schema, &s) == nil && s["type"] == "object" &&
		s["oneOf"] == nil && s["anyOf"] == nil && s["allOf"] == nil && s["enum"] == nil && s["not"] == nil
}

// segments makes each one a breakpoint, since OpenAI caches without being asked.
func (r *openaiRequest) segments() []segment {
	var all []segment
	if r.Tools != nil {
		all = append(all, segment{encode(r.Tools), true})
	}
	for _, m := range r.Messages {
		all = append(all, segment{encode(m), true})
	}
	return all
}

func (r *openaiRequest) neutral(body []byte) Request {
	n := Request{API: OpenAI, Model: r.Model, Effort: r.Effort, Body: body}
	for _, t := range r.Tools {
		n.Tools = append(n.Tools, t.Function.Name)
	}
	var system []string
	for _, m := range r.Messages {
		if m.isSystem() {
			system = append(system, m.neutral().Text)
		} else {
			n.Messages = append(n.Messages, m.neutral())
		}
	}
	n.System = strings.Join(system, "\n")
	return n
}
