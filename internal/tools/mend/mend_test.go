package mend_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/basisd/basisd/internal/tools/mend"
)

var repairs = map[string]string{
	`{"type":"int"}`:                               `{"type":"integer"}`,
	`{"type":["Str","string",null]}`:               `{"type":["string","null"]}`,
	`{"type":"any","title":"t"}`:                   `{"title":"t"}`,
	`{"type":null}`:                                `{}`,
	`{"type":[]}`:                                  `{}`,
	`{"required":null,"maximum":9007199254740993}`: `{"maximum":9007199254740993}`,
	`{"required":["a",1,"a","b"]}`:                 `{"required":["a","b"]}`,
	`{"properties":[],"description":null}`:         `{}`,

	`{"properties":{"z":"int","type":null,"a":{"required":true}}}`:              `{"properties":{"z":{"type":"integer"},"type":{},"a":{}}}`,
	`{"minimum":"1","exclusiveMinimum":true,"multipleOf":0,"minLength":-1}`:     `{}`,
	`{"maxItems":1.5,"enum":"a","examples":{},"uniqueItems":"yes","anyOf":[]}`:  `{}`,
	`{"items":[{}],"additionalProperties":"false","$id":"#/a","$anchor":"1 2"}`: `{}`,

	`{"pattern":"*.txt"}`:                                  `{}`,
	`{"dependentRequired":{"a":"b"}}`:                      `{"dependentRequired":{"a":[]}}`,
	`{"$ref":"#/$defs/Gone","description":"d"}`:            `{"description":"d"}`,
	`{"$ref":"other.json"}`:                                `{}`,
	`{"$ref":"#nobody"}`:                                   `{}`,
	`{"$ref":"#/title","title":"t"}`:                       `{"title":"t"}`,
	`{"$defs":{"unused":{"items":{"$ref":"#/$defs/no"}}}}`: `{"$defs":{"unused":{"items":{}}}}`,
	`{"$ref":"#/parts/a","parts":{"a":{"type":"bool"}}}`:   `{"$ref":"#/parts/a","parts":{"a":{"type":"boolean"}}}`,
	`{"$ref":"#/items/0","items":[{}]}`:                    `{}`,

	// A repair must not make a schema refuse what the server takes.
	`{"oneOf":[{"$ref":"#/a"},{"$ref":"#/b"}]}`: `{"anyOf":[{},{}]}`,
	`{"not":{"$ref":"#/a"}}`:                    `{}`,
	`{"if":{"type":"odd"},"then":false}`:        `{"then":false}`,
}

func TestFaultsAreRepaired(t *testing.T) {
	for schema, want := range repairs {
		got, faults, err := mend.Schema([]byte(schema))
		if string(got) != want || len(faults) == 0 || err != nil {
			t.Errorf("%s: got %s, %q, %v; want %s", schema, got, faults, err, want)
		}
		if _, err := jsonschema.CompileString("s.json", string(got)); err != nil {
			t.Errorf("%s is still invalid: %v", got, err)
		}
	}
}

func TestAValidSchemaKeepsItsBytes(t *testing.T) {
	for _, schema := range []string{
		`{ "type" : ["string"], "const": 1.10, "title": "\u0041", "minLength": 1.0, "enum": [] }`,
		`{"pattern":"^(?!x)\\1","patternProperties":{"(?<=a)b":true},"propertyNames":{"pattern":"[^]"}}`,
		`{"default":{"type":"int"},"examples":[{"$ref":"x"}],"x-own":{"required":null},"properties":{"required":{},"$ref":true}}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"$id":"#a"}],"not":{"$ref":"#a"}}`,
		`{"dependencies":{"a":["b"],"c":{}}}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true}`,
		`{"$defs":{"a/b c":{"$anchor":"x"}},"anyOf":[{"$ref":"#/$defs/a~1b%20c"},{"$ref":"#x"}],"items":{"$ref":"#"}}`,
		`{"$id":"https://a.example/s","items":{"$ref":"t#/$defs/u"},"$defs":{"t":{"$id":"t","$defs":{"u":{}},"$ref":"#/$defs/u"}}}`,
		`{"$id":"urn:a:b","$defs":{"u":{}},"items":{"$ref":"#/$defs/u"},"not":{"$ref":"urn:a:b#/$defs/u"}}`,
		`{"items":{"$ref":"https://json-schema.org/draft/2020-12/schema"}}`,
	} {
		if got, faults, err := mend.Schema([]byte(schema)); string(got) != schema || faults != nil || err != nil {
			t.Errorf("%s: got %s, %q, %v", schema, got, faults, err)
		}
	}
}

func TestAFaultIsNamedByItsPlace(t *testing.T) {
	_, faults, _ := mend.Schema([]byte(`{"properties":{"n":{"type":"int"}},"required":null}`))
	want := `"properties/n/type" is "int", which JSON Schema does not have; "required" is null, and not a list`
	if got := strings.Join(faults, "; "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatCannotBeMendedIsRefused(t *testing.T) {
	huge := `{"title":"` + strings.Repeat("x", 1<<20) + `"}`
	for _, schema := range []string{`[]`, `"object"`, `{"type":"object","type":"string"}`, `{"title":"\ud800"}`, huge} {
		if got, _, err := mend.Schema([]byte(schema)); err == nil {
			t.Errorf("%.80s: got %.80s", schema, got)
		}
	}
}

func FuzzOneMendingIsEnough(f *testing.F) {
	for schema := range repairs {
		f.Add([]byte(schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		before := bytes.Clone(schema)
		mended, _, err := mend.Schema(schema)
		if !bytes.Equal(before, schema) {
			t.Fatalf("the server's own text became %s", schema)
		} else if err != nil {
			return
		}
		if _, faults, err := mend.Schema(mended); faults != nil || err != nil {
			t.Errorf("%s has %q, %v", mended, faults, err)
		}
	})
}
