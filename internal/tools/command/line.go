package command

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/tool"
)

var placeholder = regexp.MustCompile(`\{\{\s*input\.([^{}\s]*)\s*\}\}`)

// line is a parsed command line, with what it needs to know of the properties that it names.
type line struct {
	source []declared.Args
	words  []word
	used   map[string]property
}

// word is text and placeholders in turn: texts[0], names[0], texts[1], and so on.
type word struct {
	onlyIf string
	texts  []string
	names  []string
}

func (w word) standsAlone() bool { return len(w.names) == 1 && w.texts[0] == "" && w.texts[1] == "" }

type property struct {
	required  bool
	isArray   bool
	closedSet bool // the manifest chose every value that it can take
	fallback  any  // its default; nil if it has none
}

func parseLine(command []declared.Args, schema json.RawMessage, faults *conf.Faults) line {
	l := line{source: command, used: map[string]property{}}
	properties := propertiesOf(schema)
	for i, args := range command {
		at := []string{"command", strconv.Itoa(i)}
		use := func(name string) (property, bool) {
			p, ok := properties[name]
			if l.used[name] = p; !ok {
				faults.AddAt(at, "the input schema has no property %q; %s", name, propertyHint(name, properties))
			}
			return p, ok
		}
		if args.If != "" {
			use(args.If)
		}
		for _, text := range args.Words {
			w := parseWord(text, args.If)
			if len(l.words) == 0 && (args.If != "" || len(w.names) > 0) {
				faults.AddAt(at, "the program cannot come from the input: name it here")
			}
			for _, name := range w.names {
				switch p, ok := use(name); {
				case !ok:
				case !p.required && p.fallback == nil && name != args.If:
					faults.AddAt(at, `%q may be absent: make it required, give it a default, or write {"if": %[1]q, "args": [%q]}`,
						name, text)
				case p.isArray && !w.standsAlone():
					faults.AddAt(at, "%q is an array, so {{input.%[1]s}} must be a whole argument", name)
				}
			}
			l.words = append(l.words, w)
		}
	}
	return l
}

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

func propertyHint(name string, properties map[string]property) string {
	if len(properties) == 0 {
		return `add it under "properties"`
	}
	return spell.Hint(name, slices.Sorted(maps.Keys(properties)))
}

// propertiesOf reads the top level of a schema that has already compiled.
func propertiesOf(schema json.RawMessage) map[string]property {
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
	return properties
}

func members(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}

// checkDefaults refuses a default that would make every call without that property invalid.
func (l line) checkDefaults(schema *tool.Schema, faults *conf.Faults) {
	empty, _ := tool.ParseInput(nil)
	in, _ := l.withDefaults(empty)
	if invalid, ok := errors.AsType[*tool.InputError](schema.Validate(in)); ok {
		for _, p := range invalid.Problems {
			if len(p.Path) > 0 {
				at := []string{"input_schema", "properties", p.Path[0], "default"}
				faults.AddAt(at, "the default does not fit its own schema: %s", p.Message)
			}
		}
	}
}
