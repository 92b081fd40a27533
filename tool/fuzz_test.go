package tool

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzMeterKeepsTheVerdict(f *testing.F) {
	var schemas []*Schema
	for _, keywords := range []string{
		`"additionalProperties":{"items":{"type":"string"}},"propertyNames":{"maxLength":2}`,
		`"properties":{"a":{"prefixItems":[{"type":"number"}],"contains":{"type":"string"},"maxContains":2,"unevaluatedItems":false}}`,
		`"anyOf":[{"properties":{"a":{"minItems":2}}},{"patternProperties":{"^b":{"$ref":"#"}}}],"unevaluatedProperties":{"type":"null"}`,
		`"if":{"properties":{"a":{"type":"array"}}},"then":{"required":["b"]},"else":{"not":{"additionalProperties":{"type":"object"}}}`,
		`"$dynamicAnchor":"n","dependentSchemas":{"a":{"properties":{"b":{"$dynamicRef":"#n"}}}},"maxProperties":2`,
		`"$schema":"http://json-schema.org/draft-07/schema#",` +
			`"dependencies":{"b":{"properties":{"a":{"items":[{"const":1}],"additionalItems":{"type":"string"}}}},"c":["a"]}`,
		`"anyOf":[{"properties":{"a":{"const":1},"b":{"$ref":"#"}}},{"$ref":"#/$defs/x"}],"unevaluatedProperties":false,` +
			`"$defs":{"x":{"properties":{"a":{"enum":["x",[]]},"":{"const":1}}}}`,
	} {
		schemas = append(schemas, compiled(f, `{"type":"object",`+keywords+`}`))
	}
	for _, seed := range []string{`{}`, `{"a":1,"b":{"a":"x","":1}}`, `{"a":[1,"x"]}`, `{"a":[1,2],"b":{"a":["x"],"b":1}}`,
		`{"b":{"c":null},"long":{}}`, `{"a":` + listOf("[]", 150) + `}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		in, err := ParseInput([]byte(text))
		if err != nil {
			return
		}
		for i, s := range schemas {
			m := s.meters.Get().(*meter)
			got, want := m.validate(in, bulkOf(in.fields)), s.compiled.Validate(in.fields)
			s.meters.Put(m)
			if (got == nil) != (want == nil) {
				t.Fatalf("schema %d: with the meter %v, without it %v", i, got, want)
			}
			if got == nil {
				continue
			}
			if a, b := problemsOf(got, nil), problemsOf(want, nil); len(a) == 0 || len(text) < 100 && len(a) != len(b) {
				t.Fatalf("schema %d: with the meter %v, without it %v", i, a, b)
			}
		}
	})
}

// A hook reads a block's Text, and a client its JSON: the two must say the same.
func FuzzContentReadsTheSameTwice(f *testing.F) {
	for _, seed := range []string{
		`{"type":"text","text":"a","text":"b"}`, `{"type":"text","text":"\ud800"}`, `{"type":"image","data":"AAE=","mimeType":"image/png"}`,
		`{"type":"resource","resource":{"uri":"u","blob":"aGk","mimeType":"text/plain"}}`,
		`{"type":"new","n":1e1000}`, `{"type":"new","n":1.10}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Content
		if json.Unmarshal([]byte(text), &first) != nil {
			return
		}
		sent, err := first.MarshalJSON()
		if err != nil || json.Unmarshal(sent, &second) != nil || strings.Contains(string(sent), "\n") {
			t.Fatalf("it is sent on as %q, %v", sent, err)
		}
		if first.Type != second.Type || first.Text != second.Text || !slices.Equal(first.Data, second.Data) {
			t.Fatalf("read as %+v, and then as %+v", first, second)
		}
	})
}
