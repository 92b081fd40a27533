package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/tool"
)

// The API insists on a limit, and every current model allows this one.
const defaultMaxOutput = 32000

type message struct {
	Role    model.Role    `json:"role"`
	Content []wire.Object `json:"content"`
}

func request(r model.Request) wire.Object {
	turns := history.Turns(name, r)
	messages, tools := conversation(turns), offer(r.Tools)
	body := wire.Object{"model": r.Model.ID, "max_tokens": cmp.Or(r.Model.MaxOutput, defaultMaxOutput), "messages": messages}
	if len(tools) == 0 {
		// A history with calls needs tools to be declared, even when none may be used.
		if tools = offer(called(turns)); len(tools) > 0 {
			body["tool_choice"] = wire.Object{"type": "none"}
		}
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	var system []wire.Object
	if strings.TrimSpace(r.System) != "" {
		system = append(system, text(r.System))
		body["system"] = system
	}
	if r.Effort != "" {
		body["output_config"] = wire.Object{"effort": r.Effort}
	}
	if r.CacheKey != "" {
		markForCache(tools, system, messages)
	}
	return body
}

// markForCache sets the four breakpoints that are allowed. One is where the last request
// ended, because the API looks only 20 blocks back for that, and parallel calls can add more.
func markForCache(tools, system []wire.Object, messages []message) {
	marked := [][]wire.Object{tools, system}
	for _, m := range slices.Backward(messages) {
		if m.Role == model.User && len(marked) < 4 {
			marked = append(marked, m.Content)
		}
	}
	for _, blocks := range marked {
		if len(blocks) > 0 {
			blocks[len(blocks)-1]["cache_control"] = wire.Object{"type": "ephemeral"}
		}
	}
}

func offer(specs []tool.Spec) (tools []wire.Object) {
	for _, spec := range specs {
		description, schema := history.Offer(spec)
		tools = append(tools, wire.Object{"name": spec.Name, "description": description, "input_schema": schema})
	}
	return tools
}

func called(turns []history.Turn) (specs []tool.Spec) {
	seen := map[string]bool{}
	for _, turn := range turns {
		for _, part := range turn.Parts {
			if part.Kind == history.Call && !seen[part.Call.Name] {
				seen[part.Call.Name] = true
				specs = append(specs, tool.Spec{Name: part.Call.Name, Description: "Not available now."})
			}
		}
	}
	return specs
}

func conversation(turns []history.Turn) (messages []message) {
	add := func(role model.Role, block wire.Object) {
		if len(messages) == 0 || messages[len(messages)-1].Role != role {
			messages = append(messages, message{Role: role})
		}
		last := &messages[len(messages)-1]
		last.Content = append(last.Content, block)
	}
	for _, turn := range turns {
		if turn.Text != "" {
			add(model.User, text(turn.Text))
		}
		for _, part := range turn.Parts {
			add(model.Assistant, block(part))
		}
		for _, result := range turn.Results {
			add(model.User, toolResult(result))
		}
	}
	return messages
}

func text(s string) wire.Object { return wire.Object{"type": "text", "text": s} }

func block(part history.Part) wire.Object {
	switch call := part.Call; part.Kind {
	case history.Text:
		return text(part.Text)
	case history.Call:
		return part.Extra.With(wire.Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)})
	}
	return part.Extra.With(nil)
}

func toolResult(result history.Result) wire.Object {
	content := []wire.Object{text(result.Text)}
	for _, image := range result.Images {
		source := wire.Object{"type": "base64", "media_type": image.MIMEType, "data": image.Data}
		content = append(content, wire.Object{"type": "image", "source": source})
	}
	return wire.Object{"type": "tool_result", "tool_use_id": result.CallID, "content": content, "is_error": result.IsError}
}
