package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// MaxOutput is how many bytes of a program's output reach the caller.
const MaxOutput = 8 << 20

// Result is what a call gives back.
type Result struct {
	Content    []Content       `json:"content"`
	Structured json.RawMessage `json:"structured,omitempty"` // a JSON object; from an MCP server, any JSON value
	IsError    bool            `json:"is_error"`

	// Meta is a JSON object for MCP clients, which get it as the result's _meta. Hooks read it, and models do not.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// Text returns a result that is one piece of text.
func Text(text string) Result {
	return Result{Content: []Content{{Type: TextContent, Text: text}}}
}

// Errorf returns a failed result, for the model to read and act on.
func Errorf(format string, args ...any) Result {
	r := Text(fmt.Sprintf(format, args...))
	r.IsError = true
	return r
}

// Text returns everything readable in the result, a part to a line: its text,
// a note for each part that has none, and the structured output unless the text repeats it.
func (r Result) Text() string {
	parts := make([]string, len(r.Content))
	for i, c := range r.Content {
		parts[i] = c.Text
		onlyURI := c.Type == "resource" && len(c.Data) > 0 && !strings.Contains(c.Text, "\n")
		if c.Type != TextContent && c.Text == "" || onlyURI {
			parts[i] = strings.TrimLeft(fmt.Sprintf("%s\n[%s: %s, %d bytes]", c.Text, c.Type, c.MIMEType, len(c.Data)), "\n")
		}
	}
	if len(r.Structured) > 0 && !slices.ContainsFunc(parts, r.repeatedBy) {
		parts = append(parts, string(r.Structured))
	}
	return strings.Join(parts, "\n")
}

// Blocks returns values that encode as the content does, but share its memory where MarshalJSON has to return a copy.
func (r Result) Blocks() []any {
	blocks := make([]any, len(r.Content))
	for i, c := range r.Content {
		blocks[i] = c.block()
	}
	return blocks
}

// wrappers are how servers begin an object that only holds their text. Any
// other key could say something itself, and a post hook must get to read that.
var wrappers = []string{`{"content":`, `{"result":`, `{"text":`}

// repeatedBy reports whether text has all that the structured output says.
func (r Result) repeatedBy(text string) bool {
	if text == string(r.Structured) {
		return true
	}
	structured, compacted := compact(r.Structured), compact([]byte(text))
	for _, wrapper := range wrappers {
		if rest, ok := strings.CutPrefix(structured, wrapper); ok {
			value := strings.TrimSuffix(rest, "}")
			var inner any
			if value == compacted || json.Unmarshal([]byte(value), &inner) == nil && inner == text {
				return true
			}
		}
	}
	return structured != "" && structured == compacted
}

// compact returns JSON without its spacing, and "" for anything else.
func compact(data []byte) string {
	var out bytes.Buffer
	if json.Compact(&out, data) != nil {
		return ""
	}
	return out.String()
}
