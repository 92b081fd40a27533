package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// protocol is an agent's side of the conversation with its hook.
type protocol struct {
	projectVariable string // names the folder where it was started

	borrows string                   // the agent whose hooks it runs too
	sent    func(fields object) bool // tells its requests from that agent's

	// normalize gives a request the keys that Claude Code's have, where they differ. It may be nil.
	normalize func(r *Request)
	// result reads a tool's output as text, where that is not simply what it is. It may be nil.
	result func(r *Request) (text string, failed, ok bool)
	// fate reads what became of a call, where the event and the result do not simply say. It may be nil.
	fate func(r *Request) (_ Fate, ok bool)

	asks     bool // it puts a hook's question to its user
	rewrites rewriting
	before   func(r *Request, ruling Ruling) message
	after    func(r *Request, output Output) Delivery
	// tell adds words for the user to an answer. It is nil if the agent would not show them.
	tell func(r *Request, answer message, notice string) []message

	silent       bool // it takes no answer at all as no objection
	tellsLate    bool // it takes a notice only once the call has run
	needsSuccess bool // it reads an answer about an output only if the hook exits with 0
}

// rewriting is what an agent does with a new input.
type rewriting int

const (
	runsIt rewriting = iota
	mergesIt
	ignoresIt
)

func (a *Agent) rewriteError(given, rewritten json.RawMessage) error {
	if a.rewrites == ignoresIt {
		return fmt.Errorf("%s cannot run a rewritten call", a.Title)
	}
	kept := objectOf(rewritten)
	for key := range objectOf(given) {
		if a.rewrites == mergesIt && kept[key] == nil {
			return fmt.Errorf("it took %.64q out of the input, and %s would put that back", key, a.Title)
		}
	}
	return nil
}

// Ruling is what policy says of a call or its output. The zero value is no objection.
type Ruling struct {
	Decision string          `json:"decision,omitempty"` // "deny" or "ask", if either
	Reason   string          `json:"reason,omitempty"`
	Granted  bool            `json:"granted,omitempty"` // the agent need not prompt its user
	Input    json.RawMessage `json:"input,omitempty"`   // to run in place of the request's
	Output   *Output         `json:"output,omitempty"`  // to show the model in place of the tool's

	Notice  string `json:"notice,omitempty"`  // for the user
	Failure string `json:"failure,omitempty"` // why basisd could not judge the call, which is then refused
}

// Output is a result as text, which is all that agents take from a hook.
type Output struct {
	Text    string `json:"text"`
	IsError bool   `json:"is_error"`
}

// Delivery is how near an agent can come to showing its model another output.
type Delivery struct {
	Shortfall string // what happens instead; empty if the model gets the new output
	Sent      bool   // the model gets the original
	Postponed bool   // nothing can be done until the batch has ended

	answer message
}

// Deliver says what the agent would do, if told to show its model output in place of this call's.
func (r *Request) Deliver(output Output) Delivery { return r.Agent.after(r, output) }

// CanTell reports whether the agent would show its user a ruling's notice.
func (r *Request) CanTell() bool {
	return r.Agent.tell != nil && (r.Event.Phase != Before || !r.Agent.tellsLate)
}

// Answer words a ruling as the agent needs it. With an error, the hook must also exit with 2.
func (r *Request) Answer(ruling Ruling) (stdout []byte, _ error) {
	a, answer, failure := r.Agent, message{}, ruling.Failure
	switch {
	case r.Event.Phase == Prompting:
		return r.promptAnswer(ruling), nil
	case r.Event.Phase == Before && failure != "" && a.Settings.Hook.Refusal == "":
		return nil, errors.New(failure) // the exit code and stderr say it all
	case r.Event.Phase == Before && failure != "":
		answer = a.before(r, Ruling{Decision: "deny", Reason: "basisd: " + failure})
	case r.Event.Phase == Before:
		answer = a.before(r, ruling)
	case ruling.Output != nil:
		about := r
		if len(r.Batch) > 0 {
			about = r.Batch[len(r.Batch)-1]
		}
		d := about.Deliver(*ruling.Output)
		if maps.Copy(answer, d.answer); d.Sent && r.Event.Name == "" {
			return nil, errors.New(failure)
		} else if d.Sent && !r.CanTell() {
			return nil, errors.New(strings.TrimPrefix(failure+"; "+d.Shortfall, "; "))
		} else if d.Sent {
			ruling.Notice = d.Shortfall
		}
	}
	messages := []message{answer}
	if ruling.Notice != "" && r.CanTell() {
		messages = a.tell(r, answer, "basisd: "+ruling.Notice)
	}
	for _, m := range messages {
		if len(m) > 0 || !a.silent {
			stdout = append(append(stdout, rawjson.Must(m)...), '\n')
		}
	}
	if failure == "" || a.needsSuccess && r.Event.Phase != Before {
		return stdout, nil
	}
	return stdout, errors.New(failure)
}

// What follows is shared by the agents that took their format from Claude Code.

// permission is an answer before a call. No objection is silence, since "allow" may skip the agent's own prompt.
func permission(r *Request, ruling Ruling) message {
	specific := message{}
	if ruling.Decision != "" {
		specific["permissionDecision"] = ruling.Decision
	}
	if ruling.Reason != "" {
		specific["permissionDecisionReason"] = ruling.Reason
	}
	if ruling.Input != nil {
		specific["updatedInput"] = ruling.Input
	}
	if len(specific) == 0 {
		return message{}
	}
	specific["hookEventName"] = r.Event.Name
	return message{"hookSpecificOutput": specific}
}

func systemMessage(_ *Request, answer message, notice string) []message {
	if earlier, ok := answer["systemMessage"].(string); ok {
		notice = earlier + "\n" + notice
	}
	answer["systemMessage"] = notice
	return []message{answer}
}

// asRefusal is for an agent that shows its model a refusal's reason, and not the output.
func asRefusal(decision string) func(*Request, Output) Delivery {
	return func(_ *Request, output Output) Delivery {
		return Delivery{answer: message{"decision": decision, "reason": output.reason()}}
	}
}

// reason is the text for an agent that would ignore a refusal without one.
func (o Output) reason() string {
	if strings.TrimSpace(o.Text) == "" {
		return "(no output)"
	}
	return o.Text
}

func (o Output) blocks() json.RawMessage { return rawjson.Must(tool.Text(o.Text).Content) }

// sentAnyway is the delivery for an output that the agent lets no hook change.
func (r *Request) sentAnyway(which string) Delivery {
	const format = "%s cannot change the output of %s, so the model was sent that of %s as it was"
	return Delivery{Sent: true, Shortfall: fmt.Sprintf(format, r.Agent.Title, which, r.Tool)}
}

// postponed is the delivery for a failed call, where the agent has a later event that can still stop its output.
func (r *Request) postponed() Delivery {
	const why = " cannot change the output of a call as it fails: unless a later record says otherwise, the model was sent it"
	return Delivery{Postponed: true, Shortfall: r.Agent.Title + why}
}
