//go:build agents && linux

package agents

import (
	"cmp"
	"fmt"
	"strings"
)

// messages is the dialect of Anthropic's Messages API.
type messages struct{}

func (messages) read(request any) (asked string, results, tools []string) {
	for _, message := range at(request, "messages") {
		for _, block := range at(message, "content") {
			if textAt(block, "type") == "tool_result" {
				results = append(results, textAt(block, "content"))
			} else if textAt(message, "role") == "user" {
				asked += textAt(block)
			}
		}
	}
	return asked, results, textsAt(request, "tools", "name")
}

func (messages) events(id string, next *call) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	if next != nil {
		block, stop = object{"type": "tool_use", "id": id, "name": next.tool, "input": object{}}, "tool_use"
		delta = object{"type": "input_json_delta", "partial_json": encode(next.input)}
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start",
			"message": object{"id": "msg_" + id, "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

// chat is the dialect of OpenAI's Chat Completions API.
type chat struct{}

func (chat) read(request any) (asked string, results, tools []string) {
	for _, message := range at(request, "messages") {
		switch textAt(message, "role") {
		case "tool":
			results = append(results, textAt(message, "content"))
		case "user":
			asked += textAt(message, "content")
		}
	}
	return asked, results, append(textsAt(request, "tools", "function", "name"), textsAt(request, "tools", "custom", "name")...)
}

func (chat) events(id string, next *call) []object {
	if next == nil {
		return chatEvents(id, nil)
	}
	return chatEvents(id, []call{*next})
}

func chatEvents(id string, calls []call) []object {
	delta, finish := object{"role": "assistant", "content": "Done."}, "stop"
	var made []object
	for i, c := range calls {
		function := object{"name": c.tool, "arguments": encode(c.input)}
		made = append(made, object{"index": i, "id": fmt.Sprint(id, "_", i), "type": "function", "function": function})
		delta, finish = object{"role": "assistant", "tool_calls": made}, "tool_calls"
	}
	chunk := func(choice object) object {
		return object{"id": id, "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": []object{choice}}
	}
	return []object{chunk(object{"index": 0, "delta": delta}), chunk(object{"index": 0, "delta": object{}, "finish_reason": finish})}
}

// responses is the dialect of OpenAI's Responses API. A tool in a namespace is NAMESPACE/NAME.
type responses struct{}

func (responses) read(request any) (asked string, results, tools []string) {
	for _, item := range at(request, "input") {
		if textAt(item, "type") == "function_call_output" {
			results = append(results, textAt(item, "output"))
		} else if textAt(item, "role") == "user" {
			asked += textAt(item, "content")
		}
	}
	for _, tool := range at(request, "tools") {
		name := cmp.Or(textAt(tool, "name"), textAt(tool, "type"))
		for _, inner := range textsAt(tool, "tools", "name") {
			tools = append(tools, name+"/"+inner)
		}
		if textAt(tool, "type") != "namespace" {
			tools = append(tools, name)
		}
	}
	return asked, results, tools
}

func (responses) events(id string, next *call) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
	if next != nil {
		item = object{"type": "function_call", "call_id": id, "name": next.tool, "arguments": encode(next.input)}
		if namespace, name, ok := strings.Cut(next.tool, "/"); ok {
			item["namespace"], item["name"] = namespace, name
		}
	}
	return []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id}},
	}
}

// generateContent is the dialect of the Gemini API.
type generateContent struct{}

func (generateContent) read(request any) (asked string, results, tools []string) {
	return textAt(request, "contents", "parts", "text"),
		textsAt(request, "contents", "parts", "functionResponse", "response"), textsAt(request, "tools", "functionDeclarations", "name")
}

func (generateContent) events(_ string, next *call) []object {
	part := object{"text": "Done."}
	if next != nil {
		part = object{"functionCall": object{"name": next.tool, "args": next.input}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
