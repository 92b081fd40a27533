package history

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Part is one piece of a reply. A message's Native lists them, less the text and the calls, which the message itself has.
type Part struct {
	Kind   Kind           `json:"kind"`
	Length int            `json:"length,omitempty"` // of Text
	Extra  rawjson.Object `json:"extra,omitempty"`  // what only its provider understands

	Text string     `json:"-"`
	Call model.Call `json:"-"`
	Own  bool       `json:"-"` // known to come from the model that is being asked
}

// Kind says what a Part is.
type Kind string

// The kinds.
const (
	Text      Kind = "text"
	Call      Kind = "call"
	Reasoning Kind = "reasoning" // valid only before what it led to
	Other     Kind = "other"
)

// maxTokens is far above any real count. One that is negative, or overflows a sum, would add to a budget.
const maxTokens = 1 << 28

// Join makes a reply of its parts. Each call gets an id of its own, if it came without.
func Join(provider, modelID string, parts []Part, stop model.Stop, usage model.Usage) model.Reply {
	for _, tokens := range []*int{&usage.Input, &usage.Output, &usage.CacheRead, &usage.CacheWrite} {
		*tokens = min(max(*tokens, 0), maxTokens)
	}
	reply := model.Reply{Message: model.Message{Role: model.Assistant}, Stop: stop, Usage: usage}
	var text strings.Builder
	native, seen := false, map[string]bool{"": true}
	for i, part := range parts {
		parts[i].Length, _ = text.WriteString(part.Text)
		if call := part.Call; part.Kind == Call {
			if seen[call.ID] {
				call.ID = "call_" + rand.Text()
			}
			if cut := stop != model.Done && i == len(parts)-1; !cut {
				call.Arguments = orElse(call.Arguments, "{}")
			}
			seen[call.ID], reply.Calls = true, append(reply.Calls, call)
			native = native || !portableID.MatchString(call.ID)
		}
		native = native || len(part.Extra) > 0
	}
	reply.Text = text.String()
	if native {
		reply.Native = &model.Native{Provider: provider, Model: modelID, Data: rawjson.Must(parts)}
	}
	return reply
}

// split undoes Join, leaving out what no API takes back. The message has the last word on its text and calls.
func split(m model.Message, provider, modelID string) []Part {
	var parts []Part
	text, calls := m.Text, m.Calls
	for _, part := range layout(m, provider, modelID) {
		switch part.Own = true; {
		case part.Kind == Text:
			n := min(max(part.Length, 0), len(text))
			part.Text, text = text[:n], text[n:]
		case part.Kind == Call && len(calls) == 0:
			continue
		case part.Kind == Call:
			part.Call, calls = calls[0], calls[1:]
		}
		parts = append(parts, part)
	}
	parts = append(parts, Part{Kind: Text, Text: text})
	for _, call := range calls {
		parts = append(parts, Part{Kind: Call, Call: call})
	}
	parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Kind == Text && strings.TrimSpace(p.Text) == "" })
	for len(parts) > 0 && parts[len(parts)-1].Kind == Reasoning {
		parts = parts[:len(parts)-1]
	}
	return parts
}

// layout reads a message's Native. Reasoning is signed for one model, and another may refuse it.
func layout(m model.Message, provider, modelID string) (parts []Part) {
	if m.Native == nil || m.Native.Provider != provider || m.Native.Model != modelID || json.Unmarshal(m.Native.Data, &parts) != nil {
		return nil
	}
	return parts
}
