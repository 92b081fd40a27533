package mend

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// keyword repairs a keyword's value if it can, and otherwise says why the keyword must go. One that no draft knows may hold anything.
func (m *mender) keyword(key string, v *hujson.Value, at place) (why string) {
	kind := v.Value.Kind()
	switch key {
	case "type":
		return m.types(v, at)
	case "required":
		return m.names(v, at)
	case "$ref", "$dynamicRef":
		return m.reference(v, at)
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
		return m.members(v, at, m.entry)
	case "dependencies", "dependentRequired":
		return m.members(v, at, func(v *hujson.Value, at place) { m.dependency(key, v, at) })
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return m.list(v, at)
	case "items":
		if kind == '[' && m.draft < 2020 {
			return m.list(v, at)
		}
		return unless(m.subschema(v, at), v, "a schema")
	case "additionalProperties", "unevaluatedProperties", "propertyNames", "additionalItems", "unevaluatedItems", "contains",
		"not", "if", "then", "else", "contentSchema":
		return unless(m.subschema(v, at), v, "a schema")
	case "exclusiveMinimum", "exclusiveMaximum":
		return unless(kind == '0' || isBool(v) && m.draft == 4, v, "a number")
	case "minimum", "maximum":
		return unless(kind == '0', v, "a number")
	case "multipleOf":
		return unless(numberOf(v) > 0, v, "above zero")
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		n := numberOf(v)
		return unless(n >= 0 && n == math.Trunc(n), v, "a count")
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		return unless(isBool(v), v, "true or false")
	case "enum", "examples":
		return unless(kind == '[', v, "a list")
	case "title", "description", "format", "$comment", "$schema", "contentEncoding", "contentMediaType":
		return unless(kind == '"', v, "a string")
	case "pattern":
		return unless(kind == '"' && !isBroken(textOf(v)), v, "a regular expression")
	case "$anchor", "$dynamicAnchor":
		return unless(anchorName.MatchString(textOf(v)), v, "a name")
	case "$id":
		_, fragment, _ := strings.Cut(textOf(v), "#")
		return unless(kind == '"' && (fragment == "" || m.draft < 2019), v, "a URI with no fragment")
	}
	return ""
}

var anchorName = regexp.MustCompile(`^[A-Za-z_][-A-Za-z0-9._:]*$`)

func unless(valid bool, v *hujson.Value, wanted string) string {
	if valid {
		return ""
	}
	return fmt.Sprintf("is %s, and not %s", kindOf(*v), wanted)
}

// numberOf returns NaN for what is not a number.
func numberOf(v *hujson.Value) float64 {
	if v.Value.Kind() != '0' {
		return math.NaN()
	}
	n, _ := strconv.ParseFloat(string(v.Value.(hujson.Literal)), 64) // one that is out of range is infinite
	return n
}

// isBroken reports whether a pattern is wrong in ECMAScript too, as a glob is. RE2 refuses more, such as lookahead and [^].
func isBroken(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	e, refused := errors.AsType[*syntax.Error](err)
	return refused && !strings.Contains(pattern, "[]") && !strings.Contains(pattern, "[^]") && slices.Contains([]syntax.ErrorCode{
		syntax.ErrMissingRepeatArgument, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket,
		syntax.ErrTrailingBackslash,
	}, e.Code)
}

func (m *mender) members(v *hujson.Value, at place, mend func(*hujson.Value, place)) (why string) {
	o, ok := v.Value.(*hujson.Object)
	if !ok {
		return unless(false, v, "an object")
	}
	for i := range o.Members {
		mend(&o.Members[i].Value, at.in(textOf(&o.Members[i].Name)))
	}
	return ""
}

func (m *mender) list(v *hujson.Value, at place) (why string) {
	list, ok := v.Value.(*hujson.Array)
	if !ok {
		return unless(false, v, "a list")
	} else if len(list.Elements) == 0 {
		return "is empty"
	}
	for i := range list.Elements {
		m.entry(&list.Elements[i], at.in(strconv.Itoa(i)))
	}
	return ""
}

func (m *mender) dependency(key string, v *hujson.Value, at place) {
	if key == "dependencies" && m.subschema(v, at) {
		return
	}
	if why := m.names(v, at); why != "" {
		m.fault(at, "%s", why)
		set(v, []string{})
	}
}

// names mends a list of properties' names, in which each may stand once.
func (m *mender) names(v *hujson.Value, at place) (why string) {
	list, ok := v.Value.(*hujson.Array)
	if !ok {
		return unless(false, v, "a list")
	}
	names, listed := []string{}, map[string]bool{}
	for _, e := range list.Elements {
		if name := textOf(&e); e.Value.Kind() == '"' && !listed[name] {
			names, listed[name] = append(names, name), true
		}
	}
	if len(names) < len(list.Elements) {
		m.fault(at, "repeats a name, or holds something else")
		set(v, names)
	}
	return ""
}

func (m *mender) types(v *hujson.Value, at place) (why string) {
	written := []hujson.Value{*v}
	if list, ok := v.Value.(*hujson.Array); ok {
		written = list.Elements
	}
	why = fmt.Sprintf("is %.40q, which JSON Schema does not have", strings.ReplaceAll(strings.TrimSpace(v.String()), `"`, ""))
	var meant []string
	valid := true
	for _, e := range written {
		name := typeMeant(&e)
		if name == "" {
			return why
		}
		if valid = valid && name == textOf(&e) && !slices.Contains(meant, name); !slices.Contains(meant, name) {
			meant = append(meant, name)
		}
	}
	switch {
	case len(meant) == 0 || v.Value.Kind() == 'n':
		return why
	case valid:
		return ""
	case len(meant) == 1:
		set(v, meant[0])
	default:
		set(v, meant)
	}
	m.fault(at, "%s", why)
	return ""
}

// typeNames are JSON Schema's types, each with what programming languages call it.
var typeNames = map[string][]string{
	"integer": {"int", "int32", "int64", "uint", "uint32", "uint64", "long"},
	"number":  {"float", "float32", "float64", "double", "decimal"},
	"string":  {"str", "text"},
	"boolean": {"bool"},
	"object":  {"dict", "map"},
	"array":   {"list", "tuple"},
	"null":    {"none", "nil"},
}

// typeMeant returns the type that a value stands for, or "".
func typeMeant(v *hujson.Value) string {
	if v.Value.Kind() == 'n' {
		return "null"
	}
	written := strings.ToLower(textOf(v))
	for name, others := range typeNames {
		if written == name || slices.Contains(others, written) {
			return name
		}
	}
	return ""
}
