package openai

import (
	"crypto/sha256"
	"fmt"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/agent/model/internal/wire"
)

// responsesName marks a Native as this API's: the same provider's Chat Completions could not read it.
func (p *provider) responsesName() string { return p.name + "/responses" }

func (p *provider) responsesRequest(r model.Request) wire.Object {
	// The service stores nothing, so reasoning comes encrypted, to be sent back.
	// It does that unasked, and a model that does not reason refuses to be asked.
	body := wire.Object{"model": r.Model.ID, "input": items(history.Turns(p.responsesName(), r)), "store": false}
	var tools []wire.Object
	for _, spec := range r.Tools {
		offered := function(spec)
		offered["type"], offered["strict"] = "function", false // strict would make every property required
		tools = append(tools, offered)
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	if r.System != "" {
		body["instructions"] = r.System
	}
	if limit := maxOutput(r.Model); limit > 0 {
		body["max_output_tokens"] = limit
	}
	if r.Effort != "" {
		body["reasoning"] = wire.Object{"effort": r.Effort}
	}
	if r.CacheKey != "" {
		body["prompt_cache_key"] = fmt.Sprintf("%x", sha256.Sum256([]byte(r.CacheKey))) // it may have 64 characters
	}
	return body
}

func items(turns []history.Turn) (input []wire.Object) {
	for _, turn := range turns {
		if turn.Text != "" {
			input = append(input, wire.Object{"role": "user", "content": turn.Text})
		}
		for _, part := range turn.Parts {
			input = append(input, item(part))
		}
		for _, result := range turn.Results {
			input = append(input, wire.Object{"type": "function_call_output", "call_id": result.CallID, "output": output(result)})
		}
	}
	return input
}

func item(part history.Part) wire.Object {
	switch call := part.Call; {
	case part.Kind == history.Call:
		return part.Extra.With(wire.Object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	case part.Kind == history.Text && part.Extra.Has("id"):
		content := []wire.Object{{"type": "output_text", "text": part.Text, "annotations": []any{}}}
		return part.Extra.With(wire.Object{"type": "message", "role": "assistant", "content": content})
	case part.Kind == history.Text:
		return part.Extra.Without("status").With(wire.Object{"role": "assistant", "content": part.Text})
	}
	return part.Extra.With(nil)
}

func output(result history.Result) any {
	if len(result.Images) == 0 {
		return result.Text
	}
	content := []wire.Object{{"type": "input_text", "text": result.Text}}
	for _, image := range result.Images {
		content = append(content, wire.Object{"type": "input_image", "image_url": dataURL(image)})
	}
	return content
}
