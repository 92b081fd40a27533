package agents

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Result returns the output of a call that has run: as text if the tool has a plain one, else as its JSON.
func (r *Request) Result() tool.Result {
	text, failed, ok := "", false, false
	if r.Agent.result != nil {
		text, failed, ok = r.Agent.result(r)
	}
	if !ok {
		text, ok = plainText(r.output)
	}
	if !ok {
		text = string(rawjson.Must(r.output))
	}
	result := tool.Text(text)
	if !ok && rawjson.IsObject(r.output) {
		result.Structured = json.RawMessage(text)
	}
	result.IsError = failed || r.Event.Phase == Failed || string(objectOf(r.output)["isError"]) == "true"
	return result
}

// plainText reads a string, or the parts of a result if they hold nothing but text.
func plainText(value json.RawMessage) (string, bool) {
	if text, ok := textOf(value); ok {
		return text, true
	}
	if o := objectOf(value); o != nil {
		for key := range o {
			if o.Has(key) && !slices.Contains([]string{"type", "text", "content", "isError"}, key) {
				return "", false
			}
		}
		if o.Has("content") && !o.Has("text") {
			return plainText(o["content"])
		}
		text, ok := textOf(o["text"])
		return text, ok && !o.Has("content")
	}
	var parts []json.RawMessage
	if json.Unmarshal(value, &parts) != nil {
		return "", false
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		var ok bool
		if texts[i], ok = plainText(part); !ok {
			return "", false
		}
	}
	return strings.Join(texts, "\n"), true
}

// joined returns the texts at the keys, each starting on its own line, and whether there were any.
func joined(o object, keys ...string) (all string, found bool) {
	for _, key := range keys {
		text, ok := textOf(o[key])
		if all != "" && text != "" && !strings.HasSuffix(all, "\n") {
			all += "\n"
		}
		all, found = all+text, found || ok
	}
	return all, found
}
