package tool_test

import (
	"testing"

	"github.com/basisd/basisd/tool"
)

func TestAnEmptyEnumAllowsNothing(t *testing.T) {
	for property, valid := range map[string]bool{
		`{"enum": []}`:             false,
		`{"$ref": "#/$defs/none"}`: false,
		`{"items": {"enum": []}}`:  false,
		`{"not": {"enum": []}}`:    true,
		`{"anyOf": [{"$ref": "#/$defs/none"}, {"type": "array"}]}`: true,
	} {
		whole := `{"type": "object", "$defs": {"none": {"enum": []}}, "properties": {"a": ` + property + `}}`
		schema, err := tool.CompileSchema([]byte(whole))
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range map[string]bool{`{"a": [1]}`: valid, `{}`: true} {
			in, _ := tool.ParseInput([]byte(text))
			if err := schema.Validate(in); (err == nil) != want {
				t.Errorf("%s under %s: got %v", text, property, err)
			}
		}
	}
}
