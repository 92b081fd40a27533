package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// response is the whole reply, which a stream's last event repeats.
type response struct {
	Output     []rawjson.Object
	Error      json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input   int          `json:"input_tokens"`
		Output  int          `json:"output_tokens"`
		Details inputDetails `json:"input_tokens_details"`
	}
}

func (p *provider) readResponse(stream events, modelID string, say func(string)) (model.Reply, error) {
	var done []rawjson.Object
	for data := range stream.all {
		var e struct {
			Type     string
			Delta    any
			Error    any
			Item     rawjson.Object
			Response response
		}
		if err := json.Unmarshal(data, &e); err != nil {
			return model.Reply{}, err
		}
		if e.Type == "error" || e.Error != nil {
			return model.Reply{}, p.endpoint.Failed(data)
		}
		switch e.Type {
		case "response.output_text.delta", "response.refusal.delta":
			text, _ := e.Delta.(string)
			say(text)
		case "response.output_item.done":
			done = append(done, e.Item)
		case "response.failed":
			return model.Reply{}, p.endpoint.Failed(e.Response.Error)
		case "response.completed", "response.incomplete":
			if len(done) >= len(e.Response.Output) { // these are the ones to send back, and not every gateway repeats them
				e.Response.Output = done
			}
			stop := model.Done
			if reason := e.Response.Incomplete.Reason; reason != "" || e.Type == "response.incomplete" {
				stop = cmp.Or(stops[reason], model.Length) // whatever the reason, it is not a whole answer
			}
			return e.Response.reply(p.responsesName(), modelID, stop), nil
		}
	}
	return model.Reply{}, cmp.Or(stream.Err(), wire.ErrCut)
}

func (r response) reply(provider, modelID string, stop model.Stop) model.Reply {
	var parts []history.Part
	for _, item := range standalone(r.Output) {
		switch item.Text("type") {
		case "message":
			text, refused := said(item)
			if refused {
				stop = model.Refused
			}
			parts = append(parts, history.Part{Kind: history.Text, Text: text, Extra: item.Without("type", "role", "content")})
		case "function_call":
			call := model.Call{ID: item.Text("call_id"), Name: item.Text("name"), Arguments: item.Text("arguments")}
			parts = append(parts, history.Part{Kind: history.Call, Call: call, Extra: item.Without("type", "call_id", "name", "arguments")})
		case "reasoning":
			parts = append(parts, history.Part{Kind: history.Reasoning, Extra: item.Without()})
		default:
			parts = append(parts, history.Part{Kind: history.Other, Extra: item})
		}
	}
	return history.Join(provider, modelID, parts, stop, r.Usage.Details.usage(r.Usage.Input, r.Usage.Output))
}

// standalone leaves out reasoning that is only a reference to what the service did not store, since that
// would fail every later request. The other items then lose their ids, by which the service would miss it.
func standalone(items []rawjson.Object) []rawjson.Object {
	kept := slices.DeleteFunc(slices.Clone(items), func(item rawjson.Object) bool {
		return item.Text("type") == "reasoning" && item.Text("encrypted_content") == "" && !bytes.Contains(item["content"], []byte("{"))
	})
	for _, item := range kept {
		if len(kept) < len(items) && item.Text("type") != "reasoning" {
			delete(item, "id")
		}
	}
	return kept
}

func said(message rawjson.Object) (text string, refused bool) {
	var content []struct{ Text, Refusal string }
	_ = json.Unmarshal(message["content"], &content) // a message may have none
	var all []byte
	for _, c := range content {
		all, refused = append(all, c.Text+c.Refusal...), refused || c.Refusal != ""
	}
	return string(all), refused
}
