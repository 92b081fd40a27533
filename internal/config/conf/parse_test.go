package conf

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestScalarsAreKeptAsWritten(t *testing.T) {
	for written, asJSON := range map[string]string{
		"010": `"010"`, "0x1F": `"0x1F"`, "1_000": `"1_000"`, "+1": `"+1"`, ".inf": `".inf"`, "12:30": `"12:30"`,
		"1.10": "1.10", "1e3": "1e3", "-0": "-0", "9007199254740993": "9007199254740993",
		"123456789012345678901234567890": "123456789012345678901234567890",
		"2026-01-31":                     `"2026-01-31"`, "no": `"no"`, "on": `"on"`, "True": "true", "~": "null",
		"a && b > c": `"a && b > c"`, "Stop! Now": `"Stop! Now"`, "“a” or “b”": `"“a” or “b”"`,
	} {
		f := read(t, "a.yaml", "v: "+written)
		wantValue(t, f, `{"v":`+asJSON+`}`)
		if got := f.Root.TextMap()["v"]; got != written {
			t.Errorf("%s reads as the text %q", written, got)
		}
	}
	const exact = `{"z":1.10,"a":[9007199254740993,1E+400]}`
	wantValue(t, read(t, "a.json", exact), exact)
	wantValue(t, read(t, "a.yaml", `["! x", "“x”", "", !!str 1, {a: null}]`), `["! x","“x”","","1",{"a":null}]`)
}

func TestAnchorsAndMerges(t *testing.T) {
	f := read(t, "a.yaml", `
a: &a {x: 1, y: 1}
b: &b {y: 2, z: 2}
copy: *a
own: {<<: *a, x: 3}
first: {<<: [*b, *a]}
`)
	wantValue(t, f, `{"a":{"x":1,"y":1},"b":{"y":2,"z":2},"copy":{"x":1,"y":1},"own":{"x":3,"y":1},"first":{"y":2,"z":2,"x":1}}`)
	wantProblem(t, read(t, "a.yaml", "a:\n  <<: 5\n"), 2, "expected an object")
}

func TestExpansionIsBounded(t *testing.T) {
	bomb := func(seed string, levels int) string {
		text := "l0: &l0 " + seed + "\n"
		for i := range levels {
			text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10))
		}
		return text
	}
	long := strings.Repeat("x", 1000)
	for name, content := range map[string]string{
		"values":           bomb(long, 12),
		"keys":             bomb("{"+long+": 1}", 5),
		"repeated problem": bomb("{a: "+long+", a: 1}", 12),
		"cycle":            "a: &a [*a, *a]",
		"merge cycle":      "a: &a {<<: *a}",
	} {
		t.Run(name, func(t *testing.T) {
			wantProblem(t, read(t, "a.yaml", content), 0, "aliases expand to more than 16 MiB")
		})
	}
}

func TestNestingIsBounded(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, name := range []string{"a.json", "a.yaml"} {
		wantValue(t, read(t, name, nested(maxDepth)), nested(maxDepth))
		wantProblem(t, read(t, name, nested(maxDepth+2)), 0, "more than 1000 levels")
	}
	wantProblem(t, read(t, "a.json", nested(100_000)), 0, "more than 1000 levels")
	wantProblem(t, read(t, "a.yaml", nested(100_000)), 1, "max depth")

	brackets := strings.Repeat("[", 2*maxDepth)
	wantValue(t, read(t, "a.json", `/* `+brackets+` */ "\"`+brackets+`" // `+brackets), `"\"`+brackets+`"`)
}

func TestMistakesAreNamedOnTheirLine(t *testing.T) {
	const hook = "schema: 1\nhooks:\n  - name: guard\n"
	for _, c := range []struct {
		name, content string
		line          int
		want          string
	}{
		{"duplicate key.json", "{\"a\": 1,\n\"b\": 2,\n\"a\": 3}", 3, `"a" is already set on line 1`},
		{"missing comma.json", "{\n\"a\": 1\n\"b\": 2}", 3, "expecting ','"},
		{"cut short.json", "{\"a\": 1,\n\"b\": [\n\n\n", 2, "unexpected EOF"},
		{"two values.json", "{}\n{}", 2, "after top-level value"},
		{"fence.json", "```json\n{}\n```", 1, "Markdown fence"},
		{"conflict.json", "{\n<<<<<<< HEAD\n}", 2, "merge conflict"},
		{"no-break space.json", "{\n\u00a0\"a\": 1}", 2, "no-break spaces"},
		{"hash comment.json", "# note\n{}", 1, "with //"},
		{"single quotes.json", "{\n'a': 1}", 2, "straight double quotes"},
		{"curly quotes.json", "{\n\"a\": “b”}", 2, "straight double quotes"},
		{"yaml.json", "schema: 1\n", 1, "name the file .yaml"},
		{"backslash.json", `{"pattern": "^\d+"}`, 1, `as \\`},

		{"duplicate key.yaml", hook + "    name: other\n", 4, `"name" is already set on line 3`},
		{"two documents.yaml", "a: 1\n---\nb: 2\n", 3, "a second YAML document"},
		{"indentation.yaml", hook + "    cwd: x\n   tools: [x]\n    event: x\n", 5, "indentation"},
		{"open list.yaml", hook + "    tools: [a\n    cwd: x\n", 4, "expected ',' or ']'"},
		{"after a long list.yaml", "a: [b\n" + strings.Repeat("  , b\n", 20) + "  ]\nc: [${X}]\n", 23, "${…}"},
		{"tab.yaml", hook + "\tcwd: x\n", 4, "not tabs"},
		{"tab with CRLF.yaml", "a:\r\n  b: 1\r\nc:\r\n\td: 1\r\n", 4, "not tabs"},
		{"placeholder.yaml", hook + "    command: [echo, {{input.x}}]\n", 4, "{{…}} as a mapping"},
		{"placeholder in a word.yaml", hook + "    command: [echo, --x={{input.x}}]\n", 4, "{{…}}"},
		{"placeholder and more.yaml", "command:\n  - {{input.x}}.go\n", 2, "{{…}}"},
		{"variable.yaml", hook + "    command: [echo, ${X}]\n", 4, "${…}"},
		{"star.yaml", hook + "    tools: [*]\n", 4, "starts with *"},
		{"glob.yaml", hook + "    tools: [*_test]\n    cwd: x\n", 4, "starts with *"},
		{"colon.yaml", hook + "    cwd: note: this\n", 4, `has ": "`},
		{"no space.yaml", hook + "    command:[echo]\n    cwd: x\n", 4, "space after the colon"},
		{"no space at the top.yaml", "schema:1\nhooks: []\n", 1, "space after the colon"},
		{"backslash.yaml", hook + `    command: [grep, "^\d+"]`, 4, "single quotes"},
		{"slash comment.yaml", "// note\nschema: 1\n", 1, "with #"},
		{"fence.yaml", "```yaml\n" + hook + "```\n", 1, "Markdown fence"},
		{"conflict.yaml", "a: 1\n<<<<<<< HEAD\nb: 1\n=======\n", 2, "merge conflict"},
		{"no-break space.yaml", "schema:\u00a01\nhooks: []\n", 1, "no-break spaces"},

		// These are valid YAML, with another meaning.
		{"no-break indentation.yaml", "hooks:\n\u00a0\u00a0- name: guard\n", 2, "no-break spaces"},
		{"tag.yaml", "command:\n  - !important\n", 2, "leading !"},
		{"negation.yaml", "é: [sh, -c, ! grep -q x]\n", 1, "leading !"},
		{"comment for an item.yaml", "command:\n  - echo\n  - #1\n", 3, "item is empty"},
		{"curly quotes.yaml", "tools: [“deploy”]\n", 1, "curly quotes"},
		{"no space in braces.yaml", "path: {type:string}\n", 1, `"type:string" as a key`},
		{"comma in braces.yaml", "path: {description: A file, or a folder}\n", 1, `"or a folder" as a key`},
	} {
		t.Run(c.name, func(t *testing.T) { wantProblem(t, read(t, c.name, c.content), c.line, c.want) })
	}
}

// FuzzParse holds that any text gives problems on lines that exist, or a value that reads back the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"schema": 1, "tools": {"a": {"command": ["x", 1.10, null,]}}} // c`,
		"schema: 1\ntools:\n  a: &a {command: [x, 010, '{{input.y}}']}\n  b: {<<: *a}\n",
		"a: |\n  b\n---\n? [c]\n: !d e\n",
	} {
		f.Add(seed, ".json")
		f.Add(seed, ".yaml")
	}
	f.Fuzz(func(t *testing.T, content, extension string) {
		file := &File{Path: extension}
		file.parse([]byte(content))
		lines := 1 + len(slices.DeleteFunc([]rune(content),
			func(r rune) bool { return !strings.ContainsRune("\r\n\u0085\u2028\u2029", r) }))
		for _, p := range file.Problems {
			if p.Line < 0 || p.Line > lines+1 || p.Message == "" { // YAML puts an absent last value after the end
				t.Errorf("got the problem %d: %q in %d lines", p.Line, p.Message, lines)
			}
		}
		if value := file.Root.JSON(); value != nil && len(file.Problems) == 0 {
			if !json.Valid(value) {
				t.Fatalf("%s is not JSON", value)
			}
			again := &File{Path: ".json"}
			again.parse(value)
			wantValue(t, again, string(value))
		}
		file.Section("tools")
	})
}

// BenchmarkParse shows that the time for an entry does not grow with the file.
func BenchmarkParse(b *testing.B) {
	for _, name := range []string{"a.json", "a.yaml"} {
		for _, entries := range []int{2000, 20_000} {
			data := []byte("{\n")
			for i := range entries {
				data = fmt.Appendf(data, "\"t%d\": {\"description\": \"A tool.\", \"command\": [\"echo\", \"x\"]},\n", i)
			}
			data = append(data, '}')
			b.Run(fmt.Sprint(name, "/", entries), func(b *testing.B) {
				for b.Loop() {
					f := &File{Path: name}
					if f.parse(data); len(f.Problems) > 0 {
						b.Fatal(messages(f))
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*entries), "ns/entry")
			})
		}
	}
}
