package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

type chunk struct {
	Error   any
	Object  string
	Choices []struct {
		Delta  delta
		Finish string `json:"finish_reason"`
	}
	Usage *struct {
		Input   int          `json:"prompt_tokens"`
		Output  int          `json:"completion_tokens"`
		Total   int          `json:"total_tokens"`
		Details inputDetails `json:"prompt_tokens_details"`
	}
}

type delta struct {
	Content content
	Refusal string
	Calls   []rawjson.Object `json:"tool_calls"`
	thoughts
}

// content is a delta's text. Mistral's reasoning models send a list of parts, of which the thinking is not for the user.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []rawjson.Object
	err := json.Unmarshal(data, &parts)
	var text strings.Builder
	for _, part := range parts {
		if part.Text("type") == "text" {
			text.WriteString(part.Text("text"))
		}
	}
	*c = content(text.String())
	return err
}

var stops = map[string]model.Stop{
	"length": model.Length, "max_output_tokens": model.Length, "content_filter": model.Refused,
	"model_length": model.Length, // Mistral
}

// chatDraft is a reply that is arriving.
type chatDraft struct {
	text      strings.Builder
	calls     calls
	reasoning reasoning
	finish    string
	refused   bool
	usage     model.Usage
}

func (p *provider) readChat(stream events, modelID string, say func(string)) (model.Reply, error) {
	var d chatDraft
	for data := range stream.all {
		if string(data) == "[DONE]" {
			return d.reply(p.name, modelID), nil
		}
		var c chunk
		err := json.Unmarshal(data, &c)
		d.add(c, say)
		if c.Error != nil || c.Object == "error" || d.finish == "error" || stream.Event().Type == "error" {
			return model.Reply{}, p.endpoint.Failed(data)
		}
		if err != nil {
			return model.Reply{}, err
		}
	}
	if stream.Err() == nil && d.finish != "" { // some endpoints never send [DONE]
		return d.reply(p.name, modelID), nil
	}
	return model.Reply{}, cmp.Or(stream.Err(), wire.ErrCut)
}

func (d *chatDraft) add(c chunk, say func(string)) {
	if u := c.Usage; u != nil {
		d.usage = u.Details.usage(u.Input, max(u.Output, u.Total-u.Input)) // Gemini counts reasoning only in the total
	}
	if len(c.Choices) == 0 {
		return
	}
	delta := c.Choices[0].Delta
	d.finish, d.refused = cmp.Or(c.Choices[0].Finish, d.finish), d.refused || delta.Refusal != ""
	d.reasoning.add(delta.thoughts)
	for _, piece := range delta.Calls {
		d.calls.add(piece)
	}
	text := string(delta.Content) + delta.Refusal
	d.text.WriteString(text)
	say(text)
}

func (d *chatDraft) reply(provider, modelID string) model.Reply {
	parts := []history.Part{{Kind: history.Reasoning, Extra: d.reasoning.whole()}, {Kind: history.Text, Text: d.text.String()}}
	stop := stops[d.finish]
	if d.refused {
		stop = model.Refused
	}
	return history.Join(provider, modelID, append(parts, d.calls.parts()...), stop, d.usage)
}
