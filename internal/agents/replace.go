package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/tool"
)

// inPlaceOfOutput is for an agent that shows its model a refusal's reason, and not the output.
func inPlaceOfOutput(decision string) func(*Request, tool.Result) message {
	return func(_ *Request, result tool.Result) message {
		reason := result.Text()
		if strings.TrimSpace(reason) == "" {
			reason = "(no output)" // a refusal without a reason would be ignored
		}
		return message{"decision": decision, "reason": reason}
	}
}

func cursorAfter(r *Request, result tool.Result) message {
	if !r.isMCP() || r.failed {
		return nil
	}
	return message{"updated_mcp_tool_output": message{"content": textBlocks(result), "isError": result.IsError}}
}

func claudeAfter(r *Request, result tool.Result) message {
	if output := r.claudeOutput(result); output != nil && !r.failed {
		return message{"hookSpecificOutput": message{"hookEventName": "PostToolUse", "updatedToolOutput": output}}
	}
	if r.changesFiles() && !r.failed {
		return inPlaceOfOutput("block")(r, result) // there is only a receipt to hide
	}
	// The one way left to keep the output from the model is to end its turn.
	return message{"continue": false, "stopReason": fmt.Sprintf(
		"basisd: a hook changed or withheld this output of %s, and it cannot be replaced. If you go on, the model will read it.", r.Tool)}
}

// claudeOutput puts a result into the tool's own shape, since Claude Code ignores any other. It may find none.
func (r *Request) claudeOutput(result tool.Result) any {
	text := result.Text()
	_, wasText := textOf(r.output)
	switch shape, known := claudeShapes[r.Tool]; {
	case known:
		return shape.write(text, objectOf(r.Input))
	case wasText:
		return text
	case r.isMCP():
		return textBlocks(result)
	case sameShape(objectOf(r.output), objectOf([]byte(text))):
		return objectOf([]byte(text))
	}
	return nil
}

func textBlocks(result tool.Result) json.RawMessage {
	return rawjson.Must(tool.Text(result.Text()).Content)
}

// sameShape reports whether two objects have the same keys, with values of the same types.
func sameShape(a, b object) bool {
	kind := func(value json.RawMessage) int { return bytes.IndexByte([]byte(`"{[n`), value[0]) }
	return a != nil && b != nil && maps.EqualFunc(a, b, func(x, y json.RawMessage) bool {
		return kind(x) == kind(y) && (x[0] != '{' || sameShape(objectOf(x), objectOf(y)))
	})
}
