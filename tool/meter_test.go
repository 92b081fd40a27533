package tool

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func compiled(t testing.TB, schema string) *Schema {
	t.Helper()
	s, err := CompileSchema([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parsed(t testing.TB, text string) Input {
	t.Helper()
	in, err := ParseInput([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func listOf(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

const (
	namesSchema = `{"type":"object","additionalProperties":{"items":{"type":"string"}}}`
	// Each alternative goes all the way down before it is found not to fit.
	formulaSchema = `{"type":"object","oneOf":[
		{"properties":{"op":{"pattern":"not"},"of":{"$ref":"#"}}},
		{"properties":{"op":{"pattern":"neg"},"of":{"$ref":"#"}}}]}`
	// A discriminated union, as generators write one.
	taggedSchema = `{"type":"object","oneOf":[{"$ref":"#/$defs/not"},{"$ref":"#/$defs/neg"}],"unevaluatedProperties":false,"$defs":{
		"not":{"properties":{"op":{"const":"not"},"of":{"$ref":"#"}}},
		"neg":{"properties":{"op":{"enum":["neg"]},"of":{"$ref":"#"}}}}}`
)

func formula(levels int) string {
	return strings.Repeat(`{"op":"not","of":`, levels) + `{"op":"neg"}` + strings.Repeat("}", levels)
}

func TestBulkyInputs(t *testing.T) {
	const either = `{"type":"object","properties":{"a":{"anyOf":[{"items":{"type":"string"}},{"items":{"type":"number"}}]}}}`
	const shapes = `{"type":"object","properties":{"a":{"items":{"oneOf":` +
		`[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2}}}]}}}}`
	for name, c := range map[string]struct{ schema, input, want string }{
		"the first wrong values are named": {namesSchema, `{"a":` + listOf("1", 5000) + `}`,
			"input: a[0]: expected string, but got number; a[1]"},
		"a later alternative fits": {either, `{"a":` + listOf("1", 5000) + `}`, ""},
		"no alternative fits": {either, `{"a":` + listOf("null", 5000) + `}`,
			"a: fits none of the allowed forms: [0]"},
		"one wrong value after many": {shapes,
			`{"a":[` + strings.Repeat(`{"k":2},`, 5000) + `{"k":3}]}`, "a[5000]: fits none"},
		"alternatives at a few levels": {formulaSchema, formula(10), ""},
		"alternatives at many levels":  {formulaSchema, formula(100), "more than the limit of 1007248 steps"},
		"running out of steps is not a pass": {`{"type":"object","not":{"$ref":"f"},"$defs":{"f":{"$id":"f",` +
			formulaSchema[1:] + `}}`, formula(100), "steps"},
		"a small input, and repeats at each level": {doubling(10, `{"properties":{"of":{"$ref":"#"}}}`), formula(3), "steps"},
		"tagged alternatives at many levels":       {taggedSchema, formula(100), ""},
		"a wrong tag":                              {taggedSchema, `{"op":"add"}`, `op: value must be "not", or op: value must be "neg"`},
		"a tag does not excuse the rest":           {taggedSchema, `{"op":"not","of":{"op":"neg","extra":1}}`, "extra"},
		"a long key is copied for every value": {namesSchema,
			`{"` + strings.Repeat("k", 64<<10) + `":` + listOf(`""`, 20_000) + `}`, "steps"},
	} {
		t.Run(name, func(t *testing.T) {
			err := compiled(t, c.schema).Validate(parsed(t, c.input))
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %.300v, want %q", err, c.want)
			}
		})
	}
}

func TestWrongValuesAreNotAllKept(t *testing.T) {
	const values = 50_000
	s, in := compiled(t, namesSchema), parsed(t, `{"a":`+listOf("1", values)+`}`)
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := live()
	err := s.validate(in)
	if each := (live() - before) / values; err == nil || each > 16 {
		t.Errorf("the error holds %d bytes for each value: %v", each, err)
	}
	runtime.KeepAlive([]any{in, err})
}

// doubling is a schema that applies leaf to one value 2^levels times.
func doubling(levels int, leaf string) string {
	schema := `{"type":"object","$ref":"#/$defs/0","$defs":{`
	for i := range levels {
		schema += fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	return schema + fmt.Sprintf(`"%d":%s}}`, levels, leaf)
}

func TestSchemasThatCouldNotBeMeteredAreRefused(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"object","required":` + listOf("1", maxSchemaValues) + `}`: "limit of 100000 values",
		doubling(40, "{}"): "limit of 100000 schemas",
		`{"type":"object","properties":{"s":{"$ref":"https://json-schema.org/draft/2020-12/schema"}}}`: "never loaded",
		`{"type":"object","items":{"$ref":"http://json-schema.org/draft-04/schema#"}}`:                 "never loaded",
	} {
		if _, err := CompileSchema([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %.300v, want %q", schema, err, want)
		}
	}
}
