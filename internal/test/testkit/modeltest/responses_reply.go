package modeltest

import (
	"cmp"
	"fmt"
	"maps"
	"time"
)

func (responses) errorEvent(message string) event {
	message = cmp.Or(message, "The server had an error while processing your request.")
	failure := object{"code": "server_error", "message": message}
	response := object{"object": "response", "status": "failed", "output": []object{}, "error": failure}
	return named("response.failed", object{"response": response})
}

func (responses) overflow(model) *fault {
	f := invalid("Your input exceeds the context window of this model.")
	f.param, f.code = "input", "context_length_exceeded"
	return f
}

// An outputItem is an item of a reply, both whole and as it is streamed.
type outputItem struct {
	whole   object
	atFirst object // the members that differ when it is announced
	event   string
	pieces  []string
}

func outputItems(a answer) (all []outputItem) {
	if id := "rs_" + a.id; a.Reasoning != "" {
		all = append(all, outputItem{
			whole:   object{"type": "reasoning", "id": id, "summary": []object{}, "encrypted_content": sign(Responses, id)},
			atFirst: object{"encrypted_content": "incomplete"},
		})
	}
	if field, text := openaiText(a); text != "" {
		part := object{"type": "output_text", "text": text, "annotations": []object{}, "logprobs": []object{}}
		if field == "refusal" {
			part = object{"type": field, field: text}
		}
		all = append(all, outputItem{
			object{"type": "message", "id": "msg_" + a.id, "status": "completed", "role": "assistant", "content": []object{part}},
			object{"status": "in_progress", "content": []object{}},
			fmt.Sprintf("response.%s.delta", part["type"]), pieces(text),
		})
	}
	for i, c := range a.Calls {
		arguments := cmp.Or(c.Arguments, "{}")
		all = append(all, outputItem{
			object{
				"type": "function_call", "id": fmt.Sprint("fc_", a.id, i), "status": "completed",
				"call_id": c.ID, "name": c.Name, "arguments": arguments,
			},
			object{"status": "in_progress", "arguments": ""},
			"response.function_call_arguments.delta", pieces(arguments),
		})
	}
	return all
}

// whole counts cached tokens within input_tokens.
func (responses) whole(a answer) object {
	output := []object{}
	for _, it := range outputItems(a) {
		output = append(output, it.whole)
	}
	response := object{
		"object": "response", "id": "resp_" + a.id, "created_at": time.Now().Unix(), "model": a.prompt.Model,
		"status": "completed", "error": nil, "incomplete_details": nil, "output": output,
		"usage": object{
			"input_tokens": a.InputTokens, "output_tokens": a.OutputTokens, "total_tokens": a.InputTokens + a.OutputTokens,
			"input_tokens_details": object{"cached_tokens": a.cacheRead, "cache_write_tokens": a.cacheWrite},
		},
	}
	if a.Cut {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return response
}

func (d responses) events(a answer) (events []event) {
	add := func(name string, data object) {
		data["sequence_number"] = len(events)
		events = append(events, named(name, data))
	}
	last := d.whole(a)
	first := with(last, object{"status": "in_progress", "incomplete_details": nil, "output": []object{}, "usage": nil})
	add("response.created", object{"response": first})
	for i, it := range outputItems(a) {
		add("response.output_item.added", object{"output_index": i, "item": with(it.whole, it.atFirst)})
		for _, piece := range it.pieces {
			add(it.event, object{"output_index": i, "item_id": it.whole["id"], "delta": piece})
		}
		add("response.output_item.done", object{"output_index": i, "item": it.whole})
	}
	add(fmt.Sprint("response.", last["status"]), object{"response": last})
	return events
}

func with(base, changes object) object {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}
