package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// A control's name is one of these, a colon and its property's name, so that reading a form needs no schema.
const (
	optionalText = "text"
	requiredText = "string" // sent even if it is empty
	anyJSON      = "json"
)

// field is the control for one property of a tool's schema.
type field struct {
	Name, Control     string
	Type, Description string
	Example           string
	Value             string // what it starts with, and so sends: the default, if there is one
	Required          bool
	Choices           []choice
}

type choice struct {
	Value   json.RawMessage
	Default bool
}

var examples = map[string]string{"array": `["one", "two"]`, "object": `{"name": "value"}`, "JSON": `"text", 1, true or {}`}

// fieldsOf makes a form of a schema's top level. What is not a string or a choice is typed as JSON, which keeps its digits.
func fieldsOf(schema json.RawMessage) (fields []field) {
	var top struct {
		Properties json.RawMessage
		Required   []string
	}
	if _ = json.Unmarshal(schema, &top); !rawjson.IsObject(top.Properties) {
		return nil
	}
	for _, m := range members(top.Properties) {
		var p struct {
			Type, Description string
			Default           json.RawMessage
			Enum              []json.RawMessage
		}
		_ = json.Unmarshal(m.Value, &p) // a keyword of another shape is left out
		required := slices.Contains(top.Required, m.Name)
		f := field{Name: m.Name, Type: cmp.Or(p.Type, "JSON"), Description: p.Description, Required: required}
		fallback := decode(p.Default) // null stands for none, since many schemas would refuse it
		if fallback != nil {
			f.Value = editable(p.Default)
		}
		if len(p.Enum) == 0 && f.Type == "boolean" {
			p.Enum = []json.RawMessage{[]byte("true"), []byte("false")}
		}
		for _, value := range p.Enum {
			f.Choices = append(f.Choices, choice{value, fallback != nil && sameValue(decode(value), fallback)})
		}
		kind := anyJSON
		f.Example = examples[f.Type]
		if text, _ := fallback.(string); f.Type == "string" && len(f.Choices) == 0 {
			if strings.ContainsFunc(text, unseenInText) { // a box would hide or alter it
				f.Type = "string, as JSON"
			} else if kind, f.Value = optionalText, text; f.Required {
				kind = requiredText
			}
		}
		f.Control = kind + ":" + m.Name
		fields = append(fields, f)
	}
	return fields
}

// editable is a value as one line of JSON, with JSON's own escapes for the characters that cannot be seen.
func editable(raw json.RawMessage) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // it has been decoded
	var b strings.Builder
	for _, r := range compact.String() {
		if !unseen(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// inputOf makes an input of a form. Whether it fits the schema is for the call to say.
func inputOf(form url.Values) (json.RawMessage, error) {
	if whole := strings.TrimSpace(form.Get("input")); whole != "" {
		return []byte(whole), nil
	}
	input := map[string]json.RawMessage{}
	for control := range form {
		kind, name, _ := strings.Cut(control, ":")
		switch value := form.Get(control); {
		case kind == requiredText, kind == optionalText && value != "":
			input[name] = rawjson.Must(value)
		case kind == anyJSON && strings.TrimSpace(value) != "":
			if input[name] = []byte(value); !json.Valid(input[name]) {
				const hint = `write it like 12, "text" or ["one", "two"]`
				return nil, &tenancy.Error{Code: tenancy.BadRequest, Message: fmt.Sprintf("%.80q is not JSON", name), Hint: hint}
			}
		}
	}
	return rawjson.Marshal(input)
}
