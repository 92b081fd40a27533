package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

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
	Required          bool
	Choices           []json.RawMessage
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
		f := field{Name: m.Name, Type: cmp.Or(p.Type, "JSON"), Description: p.Description, Required: required, Choices: p.Enum}
		f.Example = cmp.Or(string(p.Default), examples[f.Type])
		kind := anyJSON
		switch {
		case len(f.Choices) > 0:
		case f.Type == "boolean":
			f.Choices = []json.RawMessage{[]byte("true"), []byte("false")}
		case f.Type == "string":
			if kind = optionalText; f.Required {
				kind = requiredText
			}
			_ = json.Unmarshal(p.Default, &f.Example)
		}
		f.Control = kind + ":" + m.Name
		fields = append(fields, f)
	}
	return fields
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
