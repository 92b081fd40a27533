// Package rawjson reads and writes JSON without altering it: numbers keep
// their digits, and text that two decoders could read differently is refused.
package rawjson

import (
	"bytes"
	"encoding/json"
	"io"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient lets a decoder pass over a repeated key and invalid UTF-8, for a reader that leaves those to [Parse].
var Lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Write encodes v as one line, newline included. It leaves <, > and & alone,
// so that a hook which looks for "&&" finds it.
func Write(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// Line returns what Write would write.
func Line(v any) ([]byte, error) {
	var buf bytes.Buffer
	err := Write(&buf, v)
	return buf.Bytes(), err
}

// Marshal is Line without the newline.
func Marshal(v any) (json.RawMessage, error) {
	line, err := Line(v)
	return bytes.TrimSuffix(line, []byte("\n")), err
}

// Must is Marshal for values that always encode, such as strings.
func Must(v any) json.RawMessage {
	raw, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return raw
}

// With returns a compact JSON object with one more member at its end.
func With(object json.RawMessage, key string, value json.RawMessage) json.RawMessage {
	out := append(make([]byte, 0, len(object)+len(key)+len(value)+len(`,"":`)), object[:len(object)-1]...)
	if len(out) > 1 {
		out = append(out, ',')
	}
	out, _ = jsontext.AppendQuote(out, key) // it mends what is not UTF-8
	return append(append(append(out, ':'), value...), '}')
}

// IsObject reports whether data is one valid JSON object.
func IsObject(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && utf8.Valid(data) && json.Valid(data)
}

// ObjectSchema says what a schema may leave unsaid but MCP clients insist on: the input is an object.
func ObjectSchema(schema json.RawMessage) json.RawMessage {
	if len(bytes.TrimSpace(schema)) == 0 {
		schema = json.RawMessage("{}")
	}
	raw, value, err := Parse(schema)
	if top, ok := value.(map[string]any); err == nil && ok && top["type"] == nil {
		return With(raw, "type", json.RawMessage(`"object"`))
	}
	return schema
}
