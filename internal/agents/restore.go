package agents

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Restore carries what a hook changed in the view's input over to the call's, and returns that.
func (v View) Restore(updated json.RawMessage) (json.RawMessage, error) {
	if v.own == nil {
		return updated, nil
	}
	after, err := readObject(updated)
	if err != nil {
		return nil, fmt.Errorf("rewrote the input to %w", err)
	}
	before, input := objectOf(v.Input), objectOf(v.call.Input)
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		own, value := v.own[key], after[key]
		switch {
		case sameValue(before[key], value), key == "description" && (own == "" || value == nil): // it changes nothing that runs
		case own == "":
			return nil, fmt.Errorf("rewrote %.32q, which cannot be carried over to %s", key, v.call.Tool)
		case value == nil:
			delete(input, own)
		case own == "argv":
			argv, ok := unquote(after.Text(key))
			if !ok {
				return nil, fmt.Errorf("rewrote the command to one that needs a shell, and %s has none", v.call.Tool)
			}
			input[own] = rawjson.Must(argv)
		default:
			input[own] = value
		}
	}
	return rawjson.Must(input), nil
}

// Response returns an output, as basisd's hooks get it, in the shape that Claude Code gives this tool's.
func (v View) Response(output json.RawMessage) json.RawMessage {
	shape, known := claudeShapes[v.Tool]
	text, isText := textOf(output)
	switch {
	case !known, !isText && (v.Tool == "Bash" || v.call.Foreign): // execute has a stdout and a stderr already
		return output
	case !isText:
		text = string(output)
	}
	return rawjson.Must(shape.write(text, objectOf(v.Input)))
}

// Output is the reverse of Response.
func (v View) Output(response json.RawMessage) json.RawMessage {
	text, ok := plainText(response)
	o := objectOf(response)
	if shape, known := claudeShapes[v.Tool]; known && !ok && !o.Has("exit_code") {
		text, ok = shape.read(o)
	}
	if !ok {
		return response
	}
	return rawjson.Must(text)
}
