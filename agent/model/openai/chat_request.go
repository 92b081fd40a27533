package openai

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/tool"
)

// Gemini refuses a call that it has not signed, unless it bears this mark for history from elsewhere.
var unsigned = wire.Object{"google": wire.Object{"thought_signature": "skip_thought_signature_validator"}}

func (p *provider) chatRequest(r model.Request) wire.Object {
	body := wire.Object{"model": r.Model.ID, "messages": p.chatMessages(r), "stream_options": wire.Object{"include_usage": true}}
	var tools []wire.Object
	for _, spec := range r.Tools {
		tools = append(tools, wire.Object{"type": "function", "function": function(spec)})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	if limit := maxOutput(r.Model); limit > 0 {
		body["max_completion_tokens"] = limit
	}
	if r.Effort != "" {
		body["reasoning_effort"] = r.Effort
	}
	if r.CacheKey != "" && p.name == "openrouter" && strings.HasPrefix(r.Model.ID, "anthropic/") {
		body["cache_control"] = wire.Object{"type": "ephemeral"} // its other models cache without being asked
	}
	return body
}

func function(spec tool.Spec) wire.Object {
	description, schema := history.Offer(spec)
	return wire.Object{"name": spec.Name, "description": description, "parameters": schema}
}

func (p *provider) chatMessages(r model.Request) (messages []wire.Object) {
	if strings.TrimSpace(r.System) != "" {
		messages = append(messages, wire.Object{"role": "system", "content": r.System})
	}
	for _, turn := range history.Turns(p.name, r) {
		if turn.Text != "" {
			messages = append(messages, wire.Object{"role": "user", "content": turn.Text})
		} else {
			messages = append(append(messages, p.chatReply(turn.Parts)), chatResults(turn.Results)...)
		}
	}
	return messages
}

func (p *provider) chatReply(parts []history.Part) wire.Object {
	message, text := wire.Object{"role": "assistant", "content": nil}, ""
	var calls []wire.Object
	for _, part := range parts {
		switch call := part.Call; part.Kind {
		case history.Text:
			text += part.Text
			message["content"] = text
		case history.Call:
			function := wire.Object{"name": call.Name, "arguments": call.Arguments}
			entry := part.Extra.With(wire.Object{"type": "function", "id": call.ID, "function": function})
			if p.name == "gemini" && !part.Own && len(calls) == 0 {
				entry["extra_content"] = unsigned
			}
			calls = append(calls, entry)
			message["tool_calls"] = calls
		default:
			maps.Copy(message, part.Extra.With(nil))
		}
	}
	return message
}

// chatResults puts the images in a message of the user's after the results, which can hold only text.
func chatResults(results []history.Result) (messages []wire.Object) {
	var images []wire.Object
	for _, result := range results {
		messages = append(messages, wire.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text})
		for _, image := range result.Images {
			images = append(images,
				wire.Object{"type": "text", "text": "An image in the result of tool call " + result.CallID + ":"},
				wire.Object{"type": "image_url", "image_url": wire.Object{"url": dataURL(image)}})
		}
	}
	if len(images) > 0 {
		messages = append(messages, wire.Object{"role": "user", "content": images})
	}
	return messages
}

func dataURL(image tool.Content) string {
	return "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
