package tool

import (
	"encoding/json"
	"fmt"
	"strings"
)

// MaxOutput is how many bytes of a program's output reach the caller.
const MaxOutput = 8 << 20

// Result is what a call gives back.
type Result struct {
	Content    []Content       `json:"content"`
	Structured json.RawMessage `json:"structured,omitempty"` // a JSON object
	IsError    bool            `json:"is_error"`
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
		if c.Type != TextContent && c.Text == "" {
			parts[i] = fmt.Sprintf("[%s: %s, %d bytes]", c.Type, c.MIMEType, len(c.Data))
		}
	}
	if len(r.Structured) > 0 && (len(parts) != 1 || parts[0] != string(r.Structured)) {
		parts = append(parts, string(r.Structured))
	}
	return strings.Join(parts, "\n")
}
