package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type anthropic struct{}

var (
	anthropicFields = strings.Fields(`model messages max_tokens system tools tool_choice stream thinking
		output_config cache_control metadata stop_sequences service_tier container inference_geo speed
		diagnostics temperature top_p top_k`)
	anthropicEfforts = []string{"", "low", "medium", "high", "xhigh", "max"}
	anthropicName    = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)
)

type anthropicRequest struct {
	Model        string
	MaxTokens    *int `json:"max_tokens"`
	Stream       bool
	System       blocks
	Tools        []anthropicTool
	Messages     []turn
	CacheControl object                  `json:"cache_control"`
	OutputConfig struct{ Effort string } `json:"output_config"`
	Thinking     struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
}

type anthropicTool struct {
	Name, Description string
	Schema            json.RawMessage `json:"input_schema"`
	CacheControl      object          `json:"cache_control"`
}

func (anthropic) admit(h http.Header) *fault {
	switch {
	case h.Get("X-Api-Key") != Key && h.Get("Authorization") != "Bearer "+Key:
		return &fault{status: http.StatusUnauthorized, message: "invalid x-api-key"}
	case h.Get("Anthropic-Version") == "":
		return invalid("anthropic-version: header is required")
	case h.Get("Anthropic-Version") != "2023-06-01":
		return invalid("anthropic-version: %q is not the version that this mock speaks", h.Get("Anthropic-Version"))
	}
	return nil
}

func (anthropic) parse(body []byte, signed *signedCalls) (*prompt, *fault) {
	var r anthropicRequest
	unknown, err := decode(body, anthropicFields, &r)
	i := indexOf(anthropicModels, r.Model)
	switch {
	case err != nil:
		return nil, invalid("The request body is not valid: %v", err)
	case unknown != "":
		return nil, invalid("%s: Extra inputs are not permitted", unknown)
	case r.Model == "":
		return nil, invalid("model: Field required")
	case i < 0:
		return nil, &fault{status: http.StatusNotFound, message: "model: " + r.Model}
	}
	m := anthropicModels[i]
	segments, f := r.segments()
	if f = cmp.Or(r.checkOptions(m), r.checkTools(), r.System.check("system", "text"), r.checkTurns(m, signed), f); f != nil {
		return nil, f
	}
	return &prompt{Request: r.neutral(body), model: m, segments: segments, stream: r.Stream}, nil
}

func (r *anthropicRequest) checkOptions(m model) *fault {
	switch {
	case r.MaxTokens == nil:
		return invalid("max_tokens: Field required")
	case *r.MaxTokens < 0 || *r.MaxTokens > m.output:
		return invalid("max_tokens: %d is not within %d, the maximum allowed number of output tokens for %s", *r.MaxTokens, m.output, m.id)
	case !slices.Contains(anthropicEfforts, r.OutputConfig.Effort):
		return invalid("output_config.effort: Input should be one of %q", anthropicEfforts[1:])
	case r.OutputConfig.Effort != "" && !m.reasons:
		return invalid("This model does not support the effort parameter.")
	case r.Thinking.Type == "adaptive" && !m.reasons:
		return invalid("adaptive thinking is not supported on this model")
	case r.Thinking.Type == "enabled" && (r.Thinking.Budget < 1024 || r.Thinking.Budget >= *r.MaxTokens):
		return invalid("thinking.enabled.budget_tokens: Input should be at least 1024 and less than max_tokens")
	}
	return nil
}

func (r *anthropicRequest) checkTools() *fault {
	seen := map[string]bool{}
	for i, t := range r.Tools {
		var schema object
		switch {
		case !anthropicName.MatchString(t.Name):
			return invalid("tools.%d.custom.name: String should match pattern '%s'", i, anthropicName)
		case seen[t.Name]:
			return invalid("tools: Tool names must be unique.")
		case json.Unmarshal(t.Schema, &schema) != nil || schema["type"] != "object":
			return invalid("tools.%d.custom.input_schema.type: Input should be 'object'", i)
		case schema["oneOf"] != nil || schema["allOf"] != nil || schema["anyOf"] != nil:
			return invalid("tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		seen[t.Name] = true
	}
	return nil
}

// segments leaves the cache_control marks out of the data, since moving one does not change a prefix.
func (r *anthropicRequest) segments() ([]segment, *fault) {
	var all []segment
	for _, t := range r.Tools {
		all = append(all, segment{encode([]any{t.Name, t.Description, t.Schema}), t.CacheControl != nil})
	}
	all = append(all, r.System.segments("system")...)
	for _, t := range r.Messages {
		all = append(all, t.Content.segments(t.Role)...)
	}
	if r.CacheControl != nil && len(all) > 0 {
		all[len(all)-1].breakpoint = true
	}
	marks := 0
	for _, s := range all {
		if s.breakpoint {
			marks++
		}
	}
	if marks > 4 {
		return nil, invalid("A maximum of 4 blocks with cache_control may be provided. Found %d.", marks)
	}
	return all, nil
}

func (r *anthropicRequest) neutral(body []byte) Request {
	n := Request{API: Anthropic, Model: r.Model, System: r.System.message("system").Text, Effort: r.OutputConfig.Effort, Body: body}
	for _, t := range r.Tools {
		n.Tools = append(n.Tools, t.Name)
	}
	for _, t := range r.Messages {
		rest := t.Content
		for ; len(rest) > 0 && rest[0].Type == "tool_result"; rest = rest[1:] {
			result := rest[0].Content.message("tool")
			result.CallID, result.IsError = rest[0].ToolUseID, rest[0].IsError
			n.Messages = append(n.Messages, result)
		}
		if len(rest) > 0 {
			n.Messages = append(n.Messages, rest.message(t.Role))
		}
	}
	return n
}
