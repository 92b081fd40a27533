package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

type event struct {
	Type    string
	Index   int
	Block   rawjson.Object `json:"content_block"`
	Delta   rawjson.Object
	Usage   *usage
	Message struct{ Usage *usage }
}

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

var stops = map[string]model.Stop{"max_tokens": model.Length, "model_context_window_exceeded": model.Length, "refusal": model.Refused}

// draft is a reply that is arriving.
type draft struct {
	blocks  map[int]*wire.Growing
	stop    model.Stop
	refusal string
	usage   model.Usage
	onText  func(string)
}

func (p *provider) read(events ssestream.Decoder, modelID string, onText func(string)) (model.Reply, error) {
	d := draft{blocks: map[int]*wire.Growing{}, onText: onText}
	for events.Next() {
		raw := events.Event()
		if len(bytes.TrimSpace(raw.Data)) == 0 {
			continue
		}
		var e event
		switch err := json.Unmarshal(raw.Data, &e); {
		case raw.Type == "error" || e.Type == "error":
			return model.Reply{}, p.endpoint.Failed(raw.Data)
		case e.Type == "message_stop":
			reply := history.Join(name, modelID, d.parts(), d.stop, d.usage)
			reply.Refusal = p.endpoint.Quote(d.refusal)
			return reply, nil
		case err != nil:
			return model.Reply{}, err
		}
		d.add(e)
	}
	return model.Reply{}, cmp.Or(events.Err(), wire.ErrCut)
}

func (d *draft) add(e event) {
	switch block := d.blocks[e.Index]; {
	case e.Type == "content_block_start":
		d.blocks[e.Index] = &wire.Growing{Start: e.Block}
		if e.Block.Text("type") == "text" {
			d.say(e.Block.Text("text"))
		}
	case e.Type == "content_block_delta" && block != nil:
		// A delta names the member that it adds to, which also serves for kinds of block that are newer than this code.
		for key, value := range e.Delta {
			if key != "type" && value[0] == '"' {
				block.Append(key, e.Delta.Text(key))
			}
		}
		if block.Start.Text("type") == "text" {
			d.say(e.Delta.Text("text"))
		}
	case e.Type == "message_delta" && e.Delta.Has("stop_reason"):
		d.stop, d.refusal = stops[e.Delta.Text("stop_reason")], refusalIn(e.Delta["stop_details"])
	}
	if u := cmp.Or(e.Usage, e.Message.Usage); u != nil { // running totals, of which an event may give only some
		d.usage = model.Usage{
			Input: cmp.Or(u.Input, d.usage.Input), Output: cmp.Or(u.Output, d.usage.Output),
			CacheRead: cmp.Or(u.CacheRead, d.usage.CacheRead), CacheWrite: cmp.Or(u.CacheWrite, d.usage.CacheWrite),
		}
	}
}

func refusalIn(stopDetails json.RawMessage) string {
	var details struct{ Category, Explanation string }
	_ = json.Unmarshal(stopDetails, &details) // most replies have none
	if details.Category == "" {
		return details.Explanation
	}
	return details.Explanation + " (category: " + details.Category + ")"
}

func (d *draft) say(text string) {
	if text != "" && d.onText != nil {
		d.onText(text)
	}
}

func (d *draft) parts() (parts []history.Part) {
	for _, index := range slices.Sorted(maps.Keys(d.blocks)) {
		block := d.blocks[index].Whole()
		input := block.Text("partial_json")
		delete(block, "partial_json")
		switch block.Text("type") {
		case "":
		case "text":
			parts = append(parts, history.Part{Kind: history.Text, Text: block.Text("text")})
		case "tool_use":
			if input == "" && string(block["input"]) != "{}" {
				input = string(block["input"]) // some gateways send it whole
			}
			call := model.Call{ID: block.Text("id"), Name: block.Text("name"), Arguments: input}
			parts = append(parts, history.Part{Kind: history.Call, Call: call, Extra: block.Without("type", "id", "name", "input")})
		case "thinking", "redacted_thinking":
			parts = append(parts, history.Part{Kind: history.Reasoning, Extra: block})
		default:
			if rawjson.IsObject([]byte(input)) {
				block["input"] = json.RawMessage(input)
			}
			parts = append(parts, history.Part{Kind: history.Other, Extra: block})
		}
	}
	return parts
}
