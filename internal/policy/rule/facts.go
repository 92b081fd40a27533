package rule

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/basisd/basisd/internal/policy/action"
)

// Facts is what rules can know of one call. Each is converted for CEL once,
// when a rule first asks for it. It is not for concurrent use.
type Facts struct {
	action.Action
	Tool, Workspace, Agent string
	Input                  map[string]any
	Folders                func() []string // basisd's own, written as the action's paths are
	Plain                  func() bool

	output  json.RawMessage
	isError bool
	marks   []string
	repeats int
	values  map[string]ref.Val
	parsed  []*command
	isSmall *bool
}

// Parent is part of cel.Activation.
func (*Facts) Parent() cel.Activation { return nil }

// ResolveName is part of cel.Activation.
func (f *Facts) ResolveName(name string) (any, bool) {
	if value, ok := f.values[name]; ok {
		return value, true
	}
	if variables[name] == nil {
		return nil, false
	}
	if f.values == nil {
		f.values = map[string]ref.Val{}
	}
	f.values[name] = convert(f.named(name))
	return f.values[name], true
}

func (f *Facts) named(name string) any {
	switch name {
	case "kind":
		return f.Kind
	case "commands":
		return f.parsedCommands()
	case "env":
		return f.Env
	case "marks":
		return f.marks
	case "repeats":
		return f.repeats
	case "output":
		return textOf(f.output)
	case "is_error":
		return f.isError
	case "reads":
		return f.Reads
	case "writes":
		return f.Writes
	case "removes":
		return f.Removes
	case "hosts":
		return f.Hosts
	case "opaque":
		return f.Opaque
	case "plain":
		return !f.Opaque && f.Plain()
	case "tool":
		return f.Tool
	case "input":
		return f.Input
	case "workspace":
		return f.Workspace
	case "agent":
		return f.Agent
	}
	return f.Folders()
}

func (f *Facts) parsedCommands() []*command {
	for i := len(f.parsed); i < len(f.Commands); i++ {
		f.parsed = append(f.parsed, newCommand(f.Commands[i], f.Stdin[i]))
	}
	return f.parsed
}

// SetState gives what is remembered of earlier calls.
func (f *Facts) SetState(marks []string, repeats int) {
	if !slices.Equal(marks, f.marks) || repeats != f.repeats {
		f.marks, f.repeats = marks, repeats
		clear(f.values)
	}
}

// SetResult gives the result of a call that has run.
func (f *Facts) SetResult(output json.RawMessage, isError bool) {
	if !bytes.Equal(output, f.output) || isError != f.isError { // a hook has replaced it
		f.output, f.isError = output, isError
		clear(f.values)
	}
}

// textOf puts each key and value of some JSON on a line of its own, so that no rule has to allow for escapes.
func textOf(output json.RawMessage) string {
	var lines []string
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err == io.EOF {
			return strings.Join(lines, "\n")
		} else if err != nil {
			return string(output)
		}
		if _, bracket := token.(json.Delim); !bracket && token != nil {
			lines = append(lines, fmt.Sprint(token))
		}
	}
}

func convert(value any) ref.Val {
	switch v := value.(type) {
	case json.Number: // an integer keeps all its digits, if CEL has room for them
		if n, err := v.Int64(); err == nil {
			return types.Int(n)
		}
		n, _ := v.Float64()
		return types.Double(n)
	case []any:
		return list(v)
	case []string:
		return list(v)
	case []*command:
		return list(v)
	case *command:
		return commandValue{list(v.words), v}
	case map[string]any:
		members := make(map[ref.Val]ref.Val, len(v))
		for key, member := range v {
			members[types.String(key)] = convert(member)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func list[T any](items []T) traits.Lister {
	values := make([]ref.Val, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, values)
}
