package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// claudeAfter puts an output into the tool's own shape, since Claude Code ignores any other.
func claudeAfter(r *Request, output Output) Delivery {
	like := r.Describe().Like
	var shaped any
	_, wasText := textOf(r.output)
	switch shape, known := claudeShapes[r.Tool]; {
	case r.Event.Phase == Failed:
		return r.postponed()
	case r.Event.Phase == BatchEnded, r.Event.Name == "":
		return endTurn(r)
	case known:
		shaped = shape.write(output.Text, objectOf(r.Input))
	case wasText:
		shaped = output.Text
	case strings.HasPrefix(like, "mcp__"):
		shaped = output.blocks()
	case sameShape(objectOf(r.output), objectOf([]byte(output.Text))):
		shaped = objectOf([]byte(output.Text))
	case r.Agent.Knows(r.Tool) && (like == writeFile || like == editFile):
		d := asRefusal("block")(r, output)
		d.Shortfall = "the model was sent Claude Code's receipt for the write, which names only the file, and then the hook's answer"
		return d
	default:
		return endTurn(r)
	}
	return Delivery{answer: message{"hookSpecificOutput": message{"hookEventName": r.Event.Name, "updatedToolOutput": shaped}}}
}

// endTurn is the one way left to keep an output from the model.
func endTurn(r *Request) Delivery {
	advice := fmt.Sprintf("basisd: the output of %s is not for the model, and cannot be replaced. "+
		"If you go on, the model will read it: use /rewind or /clear first.", cmp.Or(r.Tool, "a tool"))
	return Delivery{
		Shortfall: "Claude Code cannot change this output, so its turn was ended before the model was sent it",
		answer:    message{"continue": false, "stopReason": "basisd has ended the turn.", "systemMessage": advice},
	}
}

// sameShape reports whether two objects have the same keys, with values of the same types.
func sameShape(a, b object) bool {
	kind := func(value json.RawMessage) int { return bytes.IndexByte([]byte(`"{[n`), value[0]) }
	return a != nil && b != nil && maps.EqualFunc(a, b, func(x, y json.RawMessage) bool {
		return kind(x) == kind(y) && (x[0] != '{' || sameShape(objectOf(x), objectOf(y)))
	})
}

func claudeResult(r *Request) (text string, failed, ok bool) {
	if shape, known := claudeShapes[r.Tool]; known {
		text, ok = shape.read(objectOf(r.output))
	}
	return text, false, ok
}

// claudeShapes is how Claude Code wraps the text that its tools return.
var claudeShapes = map[string]struct {
	read  func(output object) (string, bool)
	write func(text string, input object) message
}{
	"Bash": {
		func(o object) (string, bool) { return joined(o, "stdout", "stderr") },
		func(text string, _ object) message {
			return message{"stdout": text, "stderr": "", "interrupted": false, "isImage": false}
		},
	},
	"Read": {
		func(o object) (string, bool) { return joined(objectOf(o["file"]), "content") },
		func(text string, input object) message {
			start, count := 1, len(linesOf(text))
			_ = json.Unmarshal(input["offset"], &start)
			return message{"type": "text", "file": message{
				"filePath": input.Text("file_path"), "content": text,
				"numLines": count, "startLine": start, "totalLines": start - 1 + count,
			}}
		},
	},
	"Grep": {
		matchesOf,
		func(text string, _ object) message {
			return message{"mode": "content", "content": text, "numLines": len(linesOf(text)), "numFiles": 0, "filenames": []string{}}
		},
	},
	"Glob": {
		matchesOf,
		func(text string, _ object) message {
			return message{"filenames": linesOf(text), "numFiles": len(linesOf(text)), "durationMs": 0, "truncated": false}
		},
	},
}

func matchesOf(o object) (string, bool) {
	if text, ok := textOf(o["content"]); ok {
		return text, true
	}
	return strings.Join(o.Texts("filenames"), "\n"), o.Texts("filenames") != nil
}

func linesOf(text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
