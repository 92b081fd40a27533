package sdk

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/basisd/basisd/internal/text/derive"
)

// Tool is one of a plugin's tools. [Func] fills it in from a typed function.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	External    bool // it acts on systems other than this machine

	// Run gets input that meets the schema. Calls are concurrent, and ctx ends
	// when the caller gives up. An error or a panic reaches the caller as a tool error.
	Run func(ctx context.Context, call Call) (Result, error)
}

// Call is one request to a tool.
type Call struct {
	ID        string // the call's id in hook requests and the audit log
	Workspace string // the calling workspace's root
	Agent     string // who is calling, as the caller named itself
	Input     json.RawMessage

	progress func(done, total float64, message string)
}

// Progress tells the caller how far the call has come. total is zero when unknown.
func (c Call) Progress(done, total float64, message string) {
	if c.progress != nil {
		c.progress(done, total, message)
	}
}

// Result is what a tool gives back.
type Result struct {
	Text       string
	Images     []Image
	Blocks     []json.RawMessage // further MCP content blocks: audio, a resource, a link to one
	Structured json.RawMessage   // a JSON object
	IsError    bool
}

// Image is a picture for the model to see.
type Image struct {
	Data     []byte
	MIMEType string
}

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
		panic(fmt.Sprintf("sdk.Func %q: %v", name, err))
	}
	run := func(ctx context.Context, call Call) (result Result, err error) {
		var in In
		if err := json.Unmarshal(call.Input, &in); err != nil {
			return Result{}, fmt.Errorf("invalid input: %w", err)
		}
		out, err := fn(ctx, call, in)
		if whole, ok := any(out).(Result); ok || err != nil {
			return whole, err
		}
		result.Text, result.Structured, err = derive.Output(out)
		return result, err
	}
	return Tool{Name: name, Description: description, InputSchema: schema, Run: run}
}
