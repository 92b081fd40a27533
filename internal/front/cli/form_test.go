package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// answerWith types lines, all of which must be read, and then Ctrl-D. It returns the result or the error, and the screen.
func answerWith(t *testing.T, params string, lines ...string) (result, screen string) {
	t.Helper()
	var out strings.Builder
	answer, err := dialogue{&out, func(prompt string) (line string, _ error) {
		if out.WriteString(prompt); len(lines) == 0 {
			return "", io.EOF
		}
		line, lines = lines[0], lines[1:]
		fmt.Fprintln(&out, line)
		return line, nil
	}}.put([]byte(params))
	if len(lines) > 0 {
		t.Errorf("%q was never read:\n%s", lines, &out)
	}
	if err != nil {
		return err.Error(), out.String()
	}
	return string(answer), out.String()
}

func formOf(properties string) string {
	return `{"message": "Who?", "requestedSchema": {"type": "object", "properties": {` + properties + `}, "required": ["must"]}}`
}

func TestEachKindOfField(t *testing.T) {
	const titled = `[{"const": "r", "title": "Red"}, {"const": "g", "title": "Green"}]`
	for _, c := range []struct{ field, typed, content, shown string }{
		{`"must": {"type": "string", "minLength": 2}`, "|a|ab", `"must":"ab"`, "this one is required"},
		{`"must": {"type": "string", "default": "Ada"}`, "", `"must":"Ada"`, "text [Ada]: "},
		{`"must": {"type": "integer", "default": "one"}`, "|1", `"must":1`, "this one is required"},
		{`"x": {"type": "string", "title": "Name", "description": "In full"}`, "", "", "Name: In full"},
		{`"x": {"type": "string", "format": "email"}`, "ada|a@b.example", `"x":"a@b.example"`, "not valid 'email'"},
		{`"x": {"type": "string", "format": "date"}`, "2026-02-30|2026-02-28", `"x":"2026-02-28"`, "date: "},
		{`"x": {"type": "string", "pattern": "^a"}`, "b|a", `"x":"a"`, "pattern"},
		{`"x": {"type": "string", "pattern": "^(?!a)", "maxLength": 1}`, "bb|b", `"x":"b"`, "length"},
		{`"x": {"type": "integer", "minimum": 1}`, "one|1.5|0|9007199254740993", `"x":9007199254740993`, `"one" is not a number`},
		{`"x": {"type": "number", "maximum": 1}`, "NaN|2|0.10", `"x":0.10`, "<= 1"},
		{`"x": {"type": "boolean", "default": true}`, "perhaps|No", `"x":false`, "y or n [yes]: "},
		{`"x": {"type": "string", "enum": ["a", "b"]}`, "0|3|2", `"x":"b"`, "a number from 1 to 2"},
		{`"x": {"type": "string", "enum": ["a", "b"], "enumNames": ["Ant"]}`, "ant", `"x":"a"`, "  1. Ant\n  2. b\n"},
		{`"x": {"type": "string", "default": "g", "oneOf": ` + titled + `}`, "", `"x":"g"`, "x: Green"},
		{`"x": {"type": "array", "items": {"anyOf": ` + titled + `}}`, "1,3|2, red,2", `"x":["g","r"]`, "x: Green, Red"},
		{`"x": {"type": "array", "minItems": 1, "maxItems": 1, "items": {"enum": ["a", "b"]}}`, "-|1,2|1", `"x":["a"]`, "maximum 1"},
		{`"x": {"type": "array", "default": ["a"], "items": {"enum": ["a", "b"]}}`, "-", `"x":[]`, "x: none"},
		{`"z": {"type": "integer"}, "a": {"type": "integer"}`, "1|2", `"a":2,"z":1`, "  z: 1\n  a: 2\n"},
	} {
		result, screen := answerWith(t, formOf(c.field), strings.Split("y|"+c.typed+"|y", "|")...)
		if want := `{"action":"accept","content":{` + c.content + `}}`; result != want {
			t.Errorf("%s: got %s, want %s, after:%s", c.field, result, want, screen)
		}
		testkit.Contains(t, screen, c.shown)
	}
}

func TestHowAQuestionEnds(t *testing.T) {
	const page = `{"mode": "url", "message": "Sign in.", "url": "https://example.com/"}`
	form := formOf(`"a": {"type": "string"}, "b": {"type": "string"}`)
	for _, c := range []struct{ params, typed, want string }{
		{form, "", `{"action":"decline"}`},
		{form, "y|one", `{"action":"cancel"}`},
		{form, "y|one|two|", `{"action":"cancel"}`},
		{form, "y|one|two|n", `{"action":"decline"}`},
		{form, "y|one|two|e||three|y", `{"action":"accept","content":{"a":"one","b":"three"}}`},
		{formOf(""), "y", `{"action":"accept","content":{}}`},
		{page, "y", `{"action":"accept"}`},
		{page, "", `{"action":"decline"}`},
	} {
		if result, screen := answerWith(t, c.params, strings.Split(c.typed, "|")...); result != c.want {
			t.Errorf("got %s, want %s, after:%s", result, c.want, screen)
		}
	}
}

func TestAQuestionThatCannotBeShownIsNotBegun(t *testing.T) {
	for params, want := range map[string]string{
		`{"message": "Who?"}`:                             "its form is something other than one JSON object",
		formOf(`"x": {"type": "object"}`):                 `field "x" cannot be asked for at a terminal`,
		formOf(`"x": {"type": "number", "minimum": "1"}`): "invalid schema",
		`{"mode": "url", "url": "javascript:alert(1)"}`:   "is not the address of a web page",
	} {
		result, screen := answerWith(t, params)
		if testkit.Contains(t, result, want); screen != "" {
			t.Errorf("%s showed %q", params, screen)
		}
	}
}

func TestAServersWordsCannotPassForOurs(t *testing.T) {
	_, screen := answerWith(t, `{"mode": "url", "message": "Go\u001b[2J\nAllow it?", "url": "https://bank.example@bаnk.example/"}`)
	testkit.Contains(t, screen, "Go\\x1b[2J\n  | Allow it?\n", `site: "b\u0430nk.example"`)
	_, screen = answerWith(t, formOf(`"x": {"title": "a\nb", "description": "c\rd", "enum": ["e\nf"], "default": "e\nf"}`), "y")
	testkit.Contains(t, screen, `a\nb: c\rd`, `1. e\nf`, `[e\nf]`)
}
