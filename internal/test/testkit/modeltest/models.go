package modeltest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// The models that a Server knows. The oldest of each API refuses an effort, and
// the other two of OpenAI refuse max_tokens in favour of max_completion_tokens.
const (
	AnthropicNewest = "claude-opus-5"
	AnthropicOlder  = "claude-sonnet-4-6"
	AnthropicOldest = "claude-haiku-4-5"
	OpenAINewest    = "gpt-5.1" // of those that chat: the list has newer ones that do not
	OpenAIOlder     = "gpt-5"
	OpenAIOldest    = "gpt-4.1"
)

// The context windows of Anthropic's models, in tokens.
const (
	AnthropicNewestWindow = 1_000_000
	AnthropicOlderWindow  = 500_000
	AnthropicOldestWindow = 200_000
)

// pageSize is below any likely limit, so that every client has to turn a page.
const pageSize = 2

type model struct {
	id             string
	created        int64
	window, output int // an output of zero means that it does not chat
	reasons        bool
}

var anthropicModels = []model{
	{AnthropicNewest, 1_780_000_000, AnthropicNewestWindow, 128_000, true},
	{AnthropicOlder, 1_771_000_000, AnthropicOlderWindow, 64_000, true},
	{AnthropicOldest, 1_760_000_000, AnthropicOldestWindow, 64_000, false},
}

// OpenAI lists its models in no order.
var openaiModels = []model{
	{OpenAIOlder, 1_754_000_000, 272_000, 128_000, true},
	{id: "text-embedding-3-small", created: 1_790_000_000},
	{OpenAINewest, 1_763_000_000, 272_000, 128_000, true},
	{id: "gpt-image-1", created: 1_791_000_000},
	{id: "gpt-4o-mini-tts", created: 1_792_000_000},
	{id: "gpt-realtime", created: 1_793_000_000},
	{id: "whisper-1", created: 1_677_000_000},
	{OpenAIOldest, 1_744_000_000, 1_000_000, 32_768, false},
}

func indexOf(models []model, id string) int {
	return slices.IndexFunc(models, func(m model) bool { return m.id == id })
}

func (anthropic) list(r *http.Request) (object, *fault) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	if err != nil || limit < 1 || limit > 1000 {
		return nil, invalid("limit: Input should be between 1 and 1000")
	}
	rest := anthropicModels[indexOf(anthropicModels, query.Get("after_id"))+1:]
	page := rest[:min(len(rest), limit, pageSize)]
	data := []object{}
	var first, last string
	for _, m := range page {
		data = append(data, anthropicModel(m))
		first, last = page[0].id, m.id
	}
	return object{"data": data, "has_more": len(page) < len(rest), "first_id": nullable(first), "last_id": nullable(last)}, nil
}

func anthropicModel(m model) object {
	always, reasons := object{"supported": true}, object{"supported": m.reasons}
	return object{
		"type": "model", "id": m.id, "display_name": m.id, "lifecycle": "active",
		"created_at": time.Unix(m.created, 0).UTC(), "deprecated_at": nil, "retires_at": nil,
		"max_input_tokens": m.window, "max_tokens": m.output,
		"capabilities": object{
			"image_input": always,
			"effort": object{
				"supported": m.reasons, "low": reasons, "medium": reasons, "high": reasons, "xhigh": reasons, "max": reasons,
			},
			"thinking": object{"supported": true, "types": object{"adaptive": reasons, "enabled": always, "disabled": always}},
		},
	}
}

func (openai) list(*http.Request) (object, *fault) {
	var data []object
	for _, m := range openaiModels {
		data = append(data, object{"object": "model", "id": m.id, "created": m.created, "owned_by": "system"})
	}
	return object{"object": "list", "data": data}, nil
}
