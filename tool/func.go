package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/basisd/basisd/internal/text/derive"
)

// Func makes a tool of a typed function.
//
// The schema comes from the struct In: fields are required unless tagged
// omitempty, a `jsonschema:"…"` tag describes one, and unknown properties are
// refused. Func panics if In has no such schema.
//
// A string Out is text, a [Result] stands as it is, and anything else is sent as JSON.
func Func[In, Out any](name, description string, fn func(context.Context, Call, In) (Out, error)) Tool {
	schema, err := derive.Schema[In]()
	if err != nil {
		panic(fmt.Sprintf("tool.Func %q: %v", name, err))
	}
	return &typed[In, Out]{Spec{Name: name, Description: description, InputSchema: schema}, fn}
}

type typed[In, Out any] struct {
	spec Spec
	fn   func(context.Context, Call, In) (Out, error)
}

func (t *typed[In, Out]) Spec() Spec { return t.spec }

func (t *typed[In, Out]) Call(ctx context.Context, call Call) (Result, error) {
	var in In
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return Result{}, invalid("%v", err)
	}
	out, err := t.fn(ctx, call, in)
	if err != nil {
		return Result{}, err
	}
	if result, ok := any(out).(Result); ok {
		return result, nil
	}
	text, structured, err := derive.Output(out)
	result := Text(text)
	result.Structured = structured
	return result, err
}
