package console

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/internal/plain"
)

// member is one of a JSON object's.
type member struct {
	Name  string
	Value json.RawMessage
}

// members lists an object's in their order. Anything else is one member with no name.
func members(raw json.RawMessage) (all []member) {
	d := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := d.Token(); opening != json.Delim('{') {
		return []member{{Value: raw}}
	}
	for d.More() {
		name, _ := d.Token()
		var m member
		if m.Name, _ = name.(string); d.Decode(&m.Value) != nil {
			return []member{{Value: raw}}
		}
		all = append(all, m)
	}
	return all
}

// Shown is the value as JSON or, if it is a string of several lines, as those lines. Nothing is left out.
func (m member) Shown() string {
	var text string
	if json.Unmarshal(m.Value, &text) != nil || !strings.Contains(text, "\n") {
		return plain.Line(string(m.Value))
	}
	return plain.Text(strings.ReplaceAll(text, "\r", `\r`))
}

// gist is an input's values on one short line.
func gist(raw json.RawMessage) string {
	var words []string
	for _, m := range members(raw) {
		var text string
		var list []string
		switch {
		case json.Unmarshal(m.Value, &text) == nil:
		case json.Unmarshal(m.Value, &list) == nil:
			text = strings.Join(list, " ")
		default:
			text = m.Name + "=" + string(m.Value)
		}
		words = append(words, plain.Cut(text, 80))
	}
	return plain.Cut(strings.Join(words, " · "), 120)
}
