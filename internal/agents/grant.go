package agents

import (
	"slices"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// granting words a grant as "allow", for an agent that then skips its own prompt.
func granting(before func(*Request, Ruling) message) func(*Request, Ruling) message {
	return func(r *Request, ruling Ruling) message {
		if ruling.Granted && !r.Event.inline {
			ruling.Decision = "allow"
		}
		return before(r, ruling)
	}
}

// PromptKey is the same before a call, as the ruling leaves it, and when the agent is about to
// prompt for that call, which it then gives no id. It is nil for an agent with no such event.
func (r *Request) PromptKey(ruling Ruling) []byte {
	if !slices.ContainsFunc(r.Agent.Events, func(e Event) bool { return e.Phase == Prompting }) {
		return nil
	}
	input := r.Input
	if ruling.Input != nil {
		input = ruling.Input
	}
	_, value, _ := rawjson.Parse(input)
	if r.Agent.tools[r.Tool].patches { // to whose text the prompt adds the model's reasons
		value = objectOf(input).Text("command")
	}
	return rawjson.Must([]any{r.Agent.Name, r.Session, r.fields.Text("turn_id"), r.Dir, r.Tool, value})
}

// promptAnswer is silence, which leaves the prompt to the user, unless the call is granted.
func (r *Request) promptAnswer(ruling Ruling) []byte {
	if !ruling.Granted {
		return nil
	}
	specific := message{"hookEventName": r.Event.Name, "decision": message{"behavior": "allow"}}
	return append(rawjson.Must(message{"hookSpecificOutput": specific}), '\n')
}
