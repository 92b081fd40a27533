package tool

import (
	"fmt"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// survey is what a walk over a compiled schema finds.
type survey struct {
	spread map[*jsonschema.Schema]int // for each of its schemas, how many that one applies to a single value
	refers bool                       // it has a reference, and so may apply one schema any number of times
}

// surveyOf panics, as the compiler does, on a schema that could not be metered.
func surveyOf(root *jsonschema.Schema) survey {
	v := survey{spread: map[*jsonschema.Schema]int{}}
	for pending := []*jsonschema.Schema{root}; len(pending) > 0; pending = pending[1:] {
		v.measure(pending[0], func(part *jsonschema.Schema) *jsonschema.Schema {
			pending = append(pending, part)
			return part
		})
	}
	return v
}

func (v *survey) measure(s *jsonschema.Schema, later mapping) int {
	if n, seen := v.spread[s]; seen {
		return n
	}
	// The library answers a reference to a draft with its own copy, which the whole process shares.
	if s == jsonschema.MustCompile(s.Draft.URL()) {
		panic(outside(s.Draft.URL()))
	}
	v.spread[s], v.refers = 1, v.refers || s.Ref != nil || s.RecursiveRef != nil || s.DynamicRef != nil
	n := 1
	applied := []any{
		s.Ref, s.RecursiveRef, s.DynamicRef, s.Not, s.If, s.Then, s.Else, s.AllOf, s.AnyOf, s.OneOf, s.DependentSchemas, s.Dependencies,
	}
	for _, held := range applied {
		replace(held, func(beside *jsonschema.Schema) *jsonschema.Schema {
			n += v.measure(beside, later)
			return beside
		})
	}
	if v.spread[s] = n; n > maxSchemaValues {
		panic(fmt.Sprintf("its references apply more than the limit of %d schemas to one value: repeat fewer of them", maxSchemaValues))
	}
	replaceParts(s, later)
	return n
}

type mapping = func(*jsonschema.Schema) *jsonschema.Schema

// replaceParts maps the schemas that s applies to the parts of a value.
func replaceParts(s *jsonschema.Schema, with mapping) {
	for _, part := range []**jsonschema.Schema{&s.Items2020, &s.Contains, &s.UnevaluatedItems, &s.PropertyNames, &s.UnevaluatedProperties} {
		*part = replace(*part, with).(*jsonschema.Schema)
	}
	for _, held := range []*any{&s.Items, &s.AdditionalItems, &s.AdditionalProperties} {
		*held = replace(*held, with)
	}
	for pattern, part := range s.PatternProperties {
		s.PatternProperties[pattern] = with(part)
	}
	replace(s.Properties, with)
	replace(s.PrefixItems, with)
}

// replace maps the schemas that a keyword holds. Lists and maps are changed in place.
func replace(held any, with mapping) any {
	switch held := held.(type) {
	case *jsonschema.Schema:
		if held != nil {
			return with(held)
		}
	case []*jsonschema.Schema:
		for i, s := range held {
			held[i] = with(s)
		}
	case map[string]*jsonschema.Schema:
		for key, s := range held {
			held[key] = with(s)
		}
	case map[string]any:
		for key, s := range held {
			held[key] = replace(s, with)
		}
	}
	return held
}
