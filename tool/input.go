package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// MaxInput is the size limit of a call's input, in bytes.
const MaxInput = 8 << 20

// Input is a JSON object that every reader understands the same way.
type Input struct {
	raw    json.RawMessage
	fields map[string]any
}

// ParseInput reads a call's input. Nothing and null stand for an empty
// object. The error is an [*InputError].
func ParseInput(data []byte) (Input, error) {
	if len(data) > MaxInput {
		return Input{}, invalid("larger than the limit of %d MiB", MaxInput>>20)
	}
	if data = bytes.TrimSpace(data); len(data) == 0 || string(data) == "null" {
		data = []byte("{}")
	}
	if data[0] != '{' {
		return Input{}, invalid(`it must be a JSON object, such as {"name": "value"}`)
	}
	raw, value, err := rawjson.Parse(data)
	if err != nil {
		return Input{}, invalid("%v", err)
	}
	return Input{raw, value.(map[string]any)}, nil
}

// JSON returns the input as it was given, less the white space between values.
func (in Input) JSON() json.RawMessage { return in.raw }

// Fields returns the decoded object, with json.Number for numbers. Do not change it.
func (in Input) Fields() map[string]any { return in.fields }

// Equal reports whether two inputs differ only in key order and escapes.
func (in Input) Equal(other Input) bool { return reflect.DeepEqual(in.fields, other.fields) }

// InputError says what is wrong with an input, field by field.
type InputError struct {
	Problems []Problem
}

// Problem is one fault in an input or a schema.
type Problem struct {
	Path    []string // keys and array indexes from the top; empty for the whole value
	Message string
}

func invalid(format string, args ...any) *InputError {
	return &InputError{[]Problem{{Message: fmt.Sprintf(format, args...)}}}
}

func (e *InputError) Error() string { return "invalid input: " + join(e.Problems, "; ") }

// String renders the problem as "items[2].name: message".
func (p Problem) String() string {
	var path strings.Builder
	for i, step := range p.Path {
		if _, err := strconv.ParseUint(step, 10, 64); err == nil {
			fmt.Fprintf(&path, "[%s]", step)
			continue
		}
		if i > 0 {
			path.WriteByte('.')
		}
		fmt.Fprintf(&path, "%.64s", step)
	}
	if path.Len() == 0 {
		return p.Message
	}
	return path.String() + ": " + p.Message
}

func join(problems []Problem, separator string) string {
	const most = 10
	var parts []string
	for _, p := range problems[:min(len(problems), most)] {
		parts = append(parts, p.String())
	}
	if len(problems) > most {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, separator)
}
