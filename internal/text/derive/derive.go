// Package derive turns a typed Go function's argument into an input schema,
// and its return value into a result. In-process tools and the plugin SDK share it.
package derive

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes the struct In. It refuses unknown properties: Go's decoder
// ignores letter case, so "Path" could otherwise carry what a hook looked for in "path".
func Schema[In any]() (json.RawMessage, error) {
	if t := reflect.TypeFor[In](); t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the input type %s is not a struct", t)
	}
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		return nil, err
	}
	plainArrays(schema)
	return rawjson.Marshal(schema)
}

// plainArrays makes a slice an "array" and not ["null", "array"], which some models' APIs refuse.
func plainArrays(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types = "array", nil
	}
	plainArrays(s.Items)
	plainArrays(s.AdditionalProperties)
	for _, property := range s.Properties {
		plainArrays(property)
	}
}

// Output renders a return value. A string is text; anything else is its JSON,
// which is also the structured result when it is an object.
func Output(v any) (text string, structured json.RawMessage, err error) {
	if s, ok := v.(string); ok {
		return s, nil, nil
	}
	raw, err := rawjson.Marshal(v)
	if err != nil {
		return "", nil, fmt.Errorf("encoding the result: %w", err)
	}
	if raw[0] == '{' {
		structured = raw
	}
	return string(raw), structured, nil
}
