package command

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/tool"
)

var placeholder = regexp.MustCompile(`\{\{\s*input\.([^{}\s]*)\s*\}\}`)

// word is text and placeholders in turn: texts[0], names[0], texts[1], and so on.
type word struct {
	onlyIf string
	texts  []string
	names  []string
}

func (w word) standsAlone() bool { return len(w.names) == 1 && w.texts[0] == "" && w.texts[1] == "" }

// inputs is the properties that a schema has, and those of them that a declaration names.
type inputs struct{ known, used map[string]property }

// use notes that the field at a path names a property, and reports whether the schema has it.
func (s inputs) use(name string, at []string, faults *conf.Faults) (property, bool) {
	p, ok := s.known[name]
	if s.used[name] = p; !ok {
		hint := `add it under "properties"`
		if len(s.known) > 0 {
			hint = spell.Hint(name, slices.Sorted(maps.Keys(s.known)))
		}
		faults.AddAt(at, "the input schema has no property %q; %s", name, hint)
	}
	return p, ok
}

type property struct {
	required  bool
	isArray   bool
	closedSet bool // the manifest chose every value that it can take
	fallback  any  // its default; nil if it has none
}

func (p property) mayBeAbsent() bool { return !p.required && p.fallback == nil }

func parseWord(text, onlyIf string) word {
	w := word{onlyIf: onlyIf}
	end := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		w.texts, w.names = append(w.texts, text[end:match[0]]), append(w.names, text[match[2]:match[3]])
		end = match[1]
	}
	w.texts = append(w.texts, text[end:])
	return w
}

// inputsOf reads the top level of a schema that has already compiled.
func inputsOf(schema json.RawMessage) inputs {
	_, value, _ := rawjson.Parse(schema)
	top := members(value)
	properties := map[string]property{}
	for name, value := range members(top["properties"]) {
		p := members(value)
		properties[name] = property{
			isArray:   p["type"] == "array",
			closedSet: p["enum"] != nil || p["const"] != nil || p["type"] == "array" && members(p["items"])["enum"] != nil,
			fallback:  p["default"],
		}
	}
	required, _ := top["required"].([]any)
	for _, name := range required {
		p := properties[name.(string)]
		p.required = true
		properties[name.(string)] = p
	}
	return inputs{known: properties, used: map[string]property{}}
}

func members(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}

// checkDefaults refuses a default that would make every call without that property invalid.
func (s inputs) checkDefaults(schema *tool.Schema, faults *conf.Faults) {
	empty, _ := tool.ParseInput(nil)
	in, _ := s.withDefaults(empty)
	if invalid, ok := errors.AsType[*tool.InputError](schema.Validate(in)); ok {
		for _, p := range invalid.Problems {
			if len(p.Path) > 0 {
				at := []string{"input_schema", "properties", p.Path[0], "default"}
				faults.AddAt(at, "the default does not fit its own schema: %s", p.Message)
			}
		}
	}
}

// withDefaults adds the absent properties that the declaration names and that have a default.
func (s inputs) withDefaults(in tool.Input) (tool.Input, error) {
	raw := in.JSON()
	for _, name := range slices.Sorted(maps.Keys(s.used)) {
		if _, given := in.Fields()[name]; !given && s.used[name].fallback != nil {
			raw = rawjson.With(raw, name, rawjson.Must(s.used[name].fallback))
		}
	}
	if len(raw) == len(in.JSON()) {
		return in, nil
	}
	return tool.ParseInput(raw)
}

// argument renders a value: a string as itself, anything else as its JSON.
func argument(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return string(rawjson.Must(value))
}
