package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// field is one property of a form. Its label and its options' are safe to print.
type field struct {
	name, label, kind string
	keywords          rawjson.Object
	options           []option
	required          bool
	schema            *tool.Schema
	value             json.RawMessage // at first the default; nil for none
}

type option struct {
	label string
	value json.RawMessage
}

// fieldsOf returns a form's fields, in the order in which its schema has them.
func fieldsOf(schema json.RawMessage) (fields []*field, _ error) {
	form, err := rawjson.Members(schema)
	if err != nil {
		return nil, fmt.Errorf("its form is %w", err)
	} else if !form.Has("properties") {
		return nil, nil
	}
	properties, err := rawjson.Members(form["properties"])
	if err != nil {
		return nil, fmt.Errorf("its form's properties are %w", err)
	}
	for _, name := range keysInOrder(form["properties"]) {
		f, err := newField(name, properties[name])
		if err != nil {
			return nil, fmt.Errorf("its form's field %.64q cannot be asked for at a terminal: %w", name, err)
		}
		f.required = slices.Contains(form.Texts("required"), name)
		fields = append(fields, f)
	}
	return fields, nil
}

func keysInOrder(object json.RawMessage) (keys []string) {
	d := jsontext.NewDecoder(bytes.NewReader(object), rawjson.Lenient)
	_, _ = d.ReadToken()
	for key, _ := d.ReadToken(); key.Kind() == '"'; key, _ = d.ReadToken() {
		keys = append(keys, key.String())
		_ = d.SkipValue()
	}
	return keys
}

func newField(name string, schema json.RawMessage) (*field, error) {
	keywords, err := rawjson.Members(schema)
	if err != nil {
		return nil, err
	}
	f := &field{name: name, label: plain.Cut(cmp.Or(keywords.Text("title"), name), 100), keywords: keywords}
	if f.kind, f.options = keywords.Text("type"), optionsOf(keywords); f.kind == "array" {
		items, _ := rawjson.Members(keywords["items"])
		f.options = optionsOf(items)
	}
	if f.options == nil && !slices.Contains([]string{"string", "number", "integer", "boolean"}, f.kind) {
		return nil, errors.New("it is not text, a number, a yes or no, or a choice")
	}
	if f.schema, err = compileField(keywords); err != nil { // many patterns are JavaScript's, and the server checks them again
		f.schema, err = compileField(keywords.Without("pattern"))
	}
	if err == nil && keywords.Has("default") && f.check(keywords["default"]) == nil {
		f.value = keywords["default"]
	}
	return f, err
}

// compileField names a draft under which "format" is checked.
func compileField(keywords rawjson.Object) (*tool.Schema, error) {
	return tool.CompileSchema(rawjson.Must(map[string]any{
		"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "additionalProperties": keywords.Without(),
	}))
}

// optionsOf reads each of MCP's ways to write a choice.
func optionsOf(keywords rawjson.Object) (options []option) {
	add := func(title string, value json.RawMessage) {
		options = append(options, option{plain.Cut(cmp.Or(title, textOf(value)), 100), value})
	}
	titles := keywords.Texts("enumNames")
	for i, value := range itemsOf(keywords["enum"]) {
		if i < len(titles) {
			add(titles[i], value)
		} else {
			add("", value)
		}
	}
	for _, item := range slices.Concat(itemsOf(keywords["oneOf"]), itemsOf(keywords["anyOf"])) {
		if titled, _ := rawjson.Members(item); titled.Has("const") {
			add(titled.Text("title"), titled["const"])
		}
	}
	return options
}

func itemsOf(list json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(list, &items)
	return items
}

// textOf returns a string without its quotes, and any other value as it is written.
func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (f *field) heading() string {
	heading := f.label
	if f.required {
		heading += " (required)"
	}
	if description := f.keywords.Text("description"); description != "" {
		heading += ": " + plain.Cut(description, 500)
	}
	return heading
}

// prompt says what to type, and in brackets what Enter keeps.
func (f *field) prompt() string {
	hint := plain.Cut(cmp.Or(f.keywords.Text("format"), "text"), 20)
	switch {
	case f.kind == "array":
		hint = "numbers with commas between them, or - for none"
	case f.options != nil:
		hint = "one of these numbers"
	case f.kind == "boolean":
		hint = "y or n"
	case f.kind != "string":
		hint = f.kind
	}
	if f.value != nil {
		hint += " [" + f.show(f.value) + "]"
	}
	return "  " + hint + ": "
}

// show writes a value for a person.
func (f *field) show(value json.RawMessage) string {
	if i := slices.IndexFunc(f.options, func(o option) bool { return textOf(o.value) == textOf(value) }); i >= 0 {
		return f.options[i].label
	}
	switch jsontext.Value(value).Kind() {
	case 't':
		return "yes"
	case 'f':
		return "no"
	case '[':
		var labels []string
		for _, item := range itemsOf(value) {
			labels = append(labels, f.show(item))
		}
		return cmp.Or(strings.Join(labels, ", "), "none")
	}
	return plain.Line(textOf(value))
}

// set takes what was typed, or says what is wrong with it. Nothing keeps the value as it is.
func (f *field) set(typed string) error {
	if typed == "" && f.required && f.value == nil {
		return errors.New("this one is required")
	} else if typed == "" {
		return nil
	}
	value, err := f.parse(typed)
	if err != nil {
		return err
	}
	if err = f.check(value); err == nil {
		f.value = value
	}
	return err
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func (f *field) parse(typed string) (json.RawMessage, error) {
	switch {
	case f.kind == "array":
		return f.chooseSeveral(typed)
	case f.options != nil:
		return f.choose(typed)
	case f.kind == "string":
		return rawjson.Must(typed), nil
	case f.kind != "boolean" && jsonNumber.MatchString(typed):
		return json.RawMessage(typed), nil
	case f.kind != "boolean":
		return nil, fmt.Errorf("%q is not a number", typed)
	case isYes(typed), strings.EqualFold(typed, "n"), strings.EqualFold(typed, "no"):
		return rawjson.Must(isYes(typed)), nil
	}
	return nil, errors.New("type y or n")
}

// choose takes an option's number, or its label.
func (f *field) choose(typed string) (json.RawMessage, error) {
	if n, _ := strconv.Atoi(typed); n >= 1 && n <= len(f.options) {
		return f.options[n-1].value, nil
	}
	if i := slices.IndexFunc(f.options, func(o option) bool { return strings.EqualFold(o.label, typed) }); i >= 0 {
		return f.options[i].value, nil
	}
	return nil, fmt.Errorf("%q is not a choice: type a number from 1 to %d", typed, len(f.options))
}

func (f *field) chooseSeveral(typed string) (json.RawMessage, error) {
	if typed == "-" {
		return json.RawMessage("[]"), nil
	}
	var chosen []json.RawMessage
	for word := range strings.SplitSeq(typed, ",") {
		value, err := f.choose(strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chosen, func(other json.RawMessage) bool { return bytes.Equal(other, value) }) {
			chosen = append(chosen, value)
		}
	}
	return rawjson.Must(chosen), nil
}

func (f *field) check(value json.RawMessage) error {
	in, err := tool.ParseInput(rawjson.Must(rawjson.Object{"value": value}))
	if err == nil {
		err = f.schema.Validate(in)
	}
	if invalid, ok := errors.AsType[*tool.InputError](err); ok {
		return errors.New(invalid.Problems[0].Message)
	}
	return err
}
