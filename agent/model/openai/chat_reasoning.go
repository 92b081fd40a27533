package openai

import (
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// thoughts are the members that endpoints add to a delta, and want back in the message.
type thoughts struct {
	ReasoningContent *string          `json:"reasoning_content"` // DeepSeek, llama.cpp, LM Studio
	Reasoning        string           `json:"reasoning"`         // Ollama, vLLM
	Details          []rawjson.Object `json:"reasoning_details"` // OpenRouter
	Extra            *json.RawMessage `json:"extra_content"`     // Gemini
}

// reasoning gathers a reply's thoughts.
type reasoning struct {
	members wire.Growing
	details []*wire.Growing
	open    map[string]*wire.Growing // the details that may go on, by type and index
}

func (r *reasoning) add(t thoughts) {
	if t.ReasoningContent != nil {
		r.members.Append("reasoning_content", *t.ReasoningContent)
	}
	if t.Reasoning != "" {
		r.members.Append("reasoning", t.Reasoning)
	}
	if t.Extra != nil {
		r.members.Start = rawjson.Object{"extra_content": *t.Extra}
	}
	for _, piece := range t.Details {
		r.addDetail(piece)
	}
}

// addDetail joins the pieces of a text or a summary, because a signature holds only for the whole. Other details come whole.
func (r *reasoning) addDetail(piece rawjson.Object) {
	member := strings.TrimPrefix(piece.Text("type"), "reasoning.")
	if member != "text" && member != "summary" {
		r.details, r.open = append(r.details, &wire.Growing{Start: piece}), nil
		return
	}
	key, text := member+string(piece["index"]), piece.Text(member)
	detail := r.open[key]
	if detail == nil || text != "" && detail.Start.Text("signature") != "" && detail.Start.Text("signature") != piece.Text("signature") {
		detail = &wire.Growing{Start: piece}
		if r.open == nil {
			r.open = map[string]*wire.Growing{}
		}
		r.details, r.open[key] = append(r.details, detail), detail
		return
	}
	detail.Append(member, text)
	for name, value := range piece.Without(member) {
		if string(value) != `""` {
			detail.Start[name] = value
		}
	}
}

func (r *reasoning) whole() rawjson.Object {
	whole := r.members.Whole()
	if len(r.details) > 0 {
		details := make([]rawjson.Object, len(r.details))
		for i, detail := range r.details {
			details[i] = detail.Whole()
		}
		whole["reasoning_details"] = rawjson.Must(details)
		delete(whole, "reasoning") // a copy of their text
	}
	return whole
}
