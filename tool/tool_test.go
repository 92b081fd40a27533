package tool_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/tool"
)

func ExampleFunc() {
	type input struct {
		Name string `json:"name" jsonschema:"Any name."`
	}
	greet := tool.Func("greet", "Say hello.", func(_ context.Context, _ tool.Call, in input) (string, error) {
		return "Hello, " + in.Name + "!", nil
	})
	result, _ := greet.Call(context.Background(), tool.Call{Input: []byte(`{"name":"world"}`)})
	fmt.Println(result.Text())
	fmt.Println(string(greet.Spec().InputSchema))
	// Output:
	// Hello, world!
	// {"type":"object","properties":{"name":{"type":"string","description":"Any name."}},"required":["name"],"additionalProperties":false}
}

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"go_test": true, "A-1": true, "mcp_x": true, strings.Repeat("a", 64): true,
		"": false, "a b": false, "a.b": false, "é": false, "a\n": false, "mcp__x": false, strings.Repeat("a", 65): false,
	} {
		if err := tool.CheckName(name); (err == nil) != valid {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
	}
}

func TestParseInputKeepsBytes(t *testing.T) {
	for given, want := range map[string]string{
		"":       "{}",
		" null ": "{}",
		"{\n \"z\": 9007199254740993, \"a\": 1.10, \"s\": \"a  b\\u00e9<&>\"}": `{"z":9007199254740993,"a":1.10,"s":"a  b\u00e9<&>"}`,
		`{"emoji":"\ud83d\ude00","slash":"\\ud800"}`:                           `{"emoji":"\ud83d\ude00","slash":"\\ud800"}`,
	} {
		if in, err := tool.ParseInput([]byte(given)); err != nil || string(in.JSON()) != want {
			t.Errorf("ParseInput(%q) = %s, %v; want %s", given, in.JSON(), err, want)
		}
	}
}

func TestParseInputRefuses(t *testing.T) {
	nested := func(n int) string { return strings.Repeat(`{"a":`, n) + "1" + strings.Repeat("}", n) }
	if _, err := tool.ParseInput([]byte(nested(128))); err != nil {
		t.Errorf("at the depth limit: %v", err)
	}
	for given, want := range map[string]string{
		`{bad`:                       "not valid JSON",
		`{} {}`:                      "not valid JSON",
		`[1]`:                        "must be a JSON object",
		`{"a":1,"a":2}`:              `"a" appears twice`,
		`{"x":[{"a":1,"\u0061":2}]}`: `"a" appears twice`,
		`{"n":1e9999999}`:            "out of range",
		`{"s":"\ud800"}`:             `\ud800 is half of a surrogate pair`,
		`{"s":"\ude00\ud83d"}`:       "surrogate",
		"{\"s\":\"\xff\"}":           "UTF-8",
		nested(129):                  "128 levels",
		`{"a":[` + strings.Repeat("0,", 1<<20-2) + `0]}`: "limit of 1048576 values",
		nested(20_000): "128 levels",
		`{"s":"` + strings.Repeat("x", tool.MaxInput) + `"}`: "8 MiB",
	} {
		_, err := tool.ParseInput([]byte(given))
		if _, typed := errors.AsType[*tool.InputError](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseInput(%.40q) = %v, want %q", given, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	const tree = `{"type":"object","properties":{"root":{"$ref":"#/$defs/node"}},"additionalProperties":false,"$defs":{"node":
		{"type":"object","required":["size"],"properties":{"size":{"type":"integer"},` +
		`"kids":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`
	const email = `"type":"object","properties":{"to":{"format":"email"}}}`
	for _, c := range []struct{ schema, input, want string }{
		{tree, `{"root":{"size":1,"kids":[{"size":2}]}}`, ""},
		{tree, `{"root":{"size":1,"kids":[{"size":2},{"size":"big"}]}}`, "root.kids[1].size: expected integer, but got string"},
		{`{"type":"object","properties":{"a":{"items":{"const":0}}}}`, `{"a":[0,0,1,0,0,0,0,0,0,0,1]}`,
			`a[2]: value must be "0"; a[10]: value must be "0"`},
		{tree, `{"root":{}}`, "root: missing properties: 'size'"},
		{tree, `{"Root":1}`, "unknown property 'Root' (the properties are root)"},
		{`{"type":"object","properties":{"a/b c":{"type":"string"}}}`, `{"a/b c":1}`, "a/b c: expected string, but got number"},
		{`{"type":"object","properties":{"n":{"maximum":9007199254740992}}}`, `{"n":9007199254740993}`,
			"n: must be <= 9.007199254740992e+15 but found 9007199254740993"},
		{`{"type":"object","properties":{"v":{"anyOf":[{"type":"string"},{"type":"null"}]}}}`, `{"v":1}`,
			"v: fits none of the allowed forms: expected string, but got number, or expected null, but got number"},
		{`{` + email, `{"to":"nobody"}`, ""},
		{`{"$schema":"http://json-schema.org/draft-07/schema#",` + email, `{"to":"nobody"}`, "to: 'nobody' is not valid 'email'"},
	} {
		schema, err := tool.CompileSchema([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		in, _ := tool.ParseInput([]byte(c.input))
		got := ""
		if err := schema.Validate(in); err != nil {
			got = strings.TrimPrefix(err.Error(), "invalid input: ")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.input, got, c.want)
		}
	}
}

func TestCompileSchemaRefuses(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "s.json")
	if err := os.WriteFile(outside, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, want := range map[string]string{
		`{"type":"array"}`: `must be "object"`,
		`true`:             `must be "object"`,
		`{"type":"object","$ref":"file://` + outside + `"}`:           "never loaded",
		`{"type":"object","$ref":"other.json"}`:                       "other.json is outside the schema",
		`{"type":"object","$ref":"#/$defs/none"}`:                     "#/$defs/none",
		`{"type":"object","$ref":"#"}`:                                "infinite loop",
		`{"type":"object","required":"a"}`:                            "required: expected array",
		`{"type":"object","properties":{"a":{"pattern":"^(?!x)"}}}`:   "RE2",
		`{"type":"object","patternProperties":{"(?=x)":{}}}`:          "RE2",
		`{"type":"object","properties":{"a":{"maximum":1e99999999}}}`: "out of range",
	} {
		_, err := tool.CompileSchema([]byte(schema))
		if _, typed := errors.AsType[*tool.SchemaError](err); !typed {
			t.Errorf("%s: got %v", schema, err)
			continue
		}
		testkit.Contains(t, err.Error(), want)
	}
}

func TestResultText(t *testing.T) {
	r := tool.Text("hello")
	r.Content = append(r.Content, tool.Content{Type: tool.ImageContent, Data: []byte("abc"), MIMEType: "image/png"})
	r.Structured = []byte(`{"a":1}`)
	if got, want := r.Text(), "hello\n[image: image/png, 3 bytes]\n{\"a\":1}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestContentIsPassedOnUnlessChangedOrAmbiguous(t *testing.T) {
	for _, c := range []struct{ block, text, encoded string }{
		{`{"type":"text","text":"hi","n":1.10}`, "hi", `{"type":"text","text":"hi","n":1.10}`},
		{`{"type":"text","text":"a","text":"cut \ud83d"}`, "cut \uFFFD", `{"text":"cut ` + "\uFFFD" + `","type":"text"}`},
		{`{"type":"resource","resource":{"uri":"a:b","mimeType":"text/plain","blob":"aGk"}}`, "a:b\nhi", ""},
	} {
		var content tool.Content
		if err := content.UnmarshalJSON([]byte(c.block)); err != nil {
			t.Fatal(err)
		}
		if encoded, _ := content.MarshalJSON(); content.Text != c.text || string(encoded) != cmp.Or(c.encoded, c.block) {
			t.Errorf("%s reads %q and encodes as %s", c.block, content.Text, encoded)
		}
		content.Text = "***"
		if encoded, _ := content.MarshalJSON(); string(encoded) != `{"type":"text","text":"***"}` {
			t.Errorf("once changed, %s encodes as %s", c.block, encoded)
		}
	}
}
