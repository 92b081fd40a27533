package agents

import (
	"embed"
	"strings"
)

//go:embed scripts/*.ts
var scripts embed.FS

// script returns the one file that an agent loads to reach `basisd hook`: the shared part, and then its own.
func script(agent string) string {
	shared, _ := scripts.ReadFile("scripts/ask.ts")
	own, _ := scripts.ReadFile("scripts/" + agent + ".ts")
	_, rest, _ := strings.Cut(string(own), "\n") // after its import of the shared part
	return strings.ReplaceAll(string(shared), "\nexport ", "\n") + rest
}

// A script has no format but ours. It sends Claude Code's keys, and gets the ruling as it is.
var (
	scriptEvents = []Event{
		{Name: "PreToolUse"},
		{Name: "PostToolUse", Phase: Succeeded, output: "tool_response"},
		{Name: "PostToolUseFailure", Phase: Failed, output: "error"},
	}
	scriptProtocol = protocol{
		// OpenCode fails a call that its permissions stop, in the same words whether or not anyone was asked.
		fate: func(r *Request) (Fate, bool) {
			why := r.fields.Text("error")
			return Untold, strings.HasPrefix(why, "The user rejected permission") || strings.HasPrefix(why, "The user has specified a rule")
		},
		before: func(_ *Request, ruling Ruling) message {
			return message{"decision": ruling.Decision, "reason": ruling.Reason, "input": ruling.Input}
		},
		after: func(_ *Request, output Output) Delivery { return Delivery{answer: message{"output": output}} },
		tell: func(_ *Request, answer message, notice string) []message {
			answer["notice"] = notice
			return []message{answer}
		},
	}
)
