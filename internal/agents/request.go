package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Phase is how far a call has come when the agent asks about it.
type Phase int

// The phases.
const (
	Before    Phase = iota
	Succeeded       // or it failed, for an agent with one event for both
	Failed
	BatchEnded // every call that the model made at once has ended, and the model is about to be sent their results
	Prompting  // the call has been judged, and the agent is about to ask its user for leave to run it
)

// Event is a moment at which an agent runs its hooks.
type Event struct {
	Name  string
	Phase Phase

	output string // the key of the tool's output
	inline bool   // the command is part of a prompt: it can only be stopped, and no hook sees what it prints
}

// Request is an agent's question about one call to a tool.
type Request struct {
	Use
	Agent   *Agent // who really sent it: some agents also run another's hooks
	Event   Event
	Session string
	CallID  string     // the same in every request about this call, if the agent gives one
	Roots   []string   // the folder where it was started, or those that it has open, if it says
	Batch   []*Request // at BatchEnded, the calls

	fields object
	output json.RawMessage
	server string // an MCP tool's, if the agent says
	last   bool   // of its batch
}

// Read reads what the agent sent to its hook. With an error, the request still holds what could be made out.
// One whose event is unknown counts as coming after the call, since that answer is also a refusal before it.
func (a *Agent) Read(data []byte) (*Request, error) { return a.ReadIn(data, os.Getenv) }

// ReadIn is Read for a hook that has another environment than this process.
func (a *Agent) ReadIn(data []byte, getenv func(name string) string) (*Request, error) {
	fields, unread := readObject(data)
	if unread != nil {
		fields, unread = salvage(data), fmt.Errorf("the request is %w", unread)
	}
	a = cmp.Or(first(func(other *Agent) bool { return other.borrows == a.Name && other.sent(fields) }), a)
	r := &Request{Agent: a, fields: fields}
	if project := getenv(a.projectVariable); project != "" {
		r.Roots = []string{project}
	}
	if a.normalize != nil {
		a.normalize(r)
	}
	r.Session, r.CallID = fields.Text("session_id"), fields.Text("tool_use_id")
	dir := cmp.Or(append([]string{fields.Text("cwd")}, r.Roots...)...)
	r.Use = Use{Tool: fields.Text("tool_name"), Input: fields["tool_input"], Dir: dir}

	name := fields.Text("hook_event_name")
	i := slices.IndexFunc(a.Events, func(e Event) bool { return e.Name == name })
	if i < 0 {
		r.Event = Event{Phase: Succeeded}
		return r, cmp.Or(unread, fmt.Errorf("%.64q is not an event that %s sends before or after a tool call", name, a.Name))
	}
	r.Event, r.output = a.Events[i], fields[a.Events[i].output]
	switch {
	case unread != nil:
		return r, unread
	case r.Event.Phase == BatchEnded:
		return r, r.readBatch()
	case r.Tool == "":
		return r, fmt.Errorf("the request has no %q", "tool_name")
	case r.Event.output != "" && r.output == nil:
		return r, fmt.Errorf("the request has no %q", r.Event.output)
	}
	return r, nil
}

func (r *Request) readBatch() error {
	var calls []object
	if json.Unmarshal(r.fields["tool_calls"], &calls) != nil {
		return fmt.Errorf("the request has no list of %q", "tool_calls")
	}
	for i, fields := range calls {
		r.Batch = append(r.Batch, &Request{
			Use:   Use{Tool: fields.Text("tool_name"), Input: fields["tool_input"], Dir: r.Dir},
			Agent: r.Agent, Event: r.Event, Session: r.Session, CallID: fields.Text("tool_use_id"), fields: fields, last: i == len(calls)-1,
		})
	}
	return nil
}

// Describe says what the call is.
func (r *Request) Describe() Tool {
	use := r.Use
	if r.server != "" && r.Agent.tools[use.Tool].server == "" {
		_, name, _ := r.Agent.mcpTool(use)
		use.Tool = mcpName(r.server, cmp.Or(r.fields.Text("server_tool"), name, use.Tool))
	}
	t := r.Agent.Describe(use)
	t.Server = cmp.Or(r.server, t.Server)
	if r.Event.inline {
		t.Unreviewed = true
		t.Rewrite = func(json.RawMessage) error { return fmt.Errorf("%s cannot change a skill's command", r.Agent.Title) }
	}
	return t
}

// CanAsk reports whether the agent would put a hook's question to its user.
func (r *Request) CanAsk() bool {
	return !r.Event.inline && (r.Agent.asks || string(r.fields["can_ask"]) == "true")
}

// Identity is the same for the requests that two of an agent's hooks get about one moment of one call, in whichever
// format. It is nil if the agent gives nothing to tell the call from a later one that is like it.
func (r *Request) Identity() []byte { return r.IdentityAfter(Ruling{}) }

// IdentityAfter is Identity for a hook that the agent runs once it has followed another's ruling.
func (r *Request) IdentityAfter(ruling Ruling) []byte {
	moment := r.CallID + string(r.fields["timestamp"]) + r.fields.Text("turn_id")
	for _, call := range r.Batch {
		moment += " " + call.CallID
	}
	if moment == "" {
		return nil
	}
	input, output := r.Input, ""
	if ruling.Input != nil {
		input = ruling.Input
	}
	if ruling.Output != nil {
		output = ruling.Output.Text
	} else if r.output != nil {
		output = r.Result().Text()
	}
	_, value, err := rawjson.Parse(input) // so that the order of its keys does not count
	if err != nil {
		value = string(input)
	}
	like := cmp.Or(r.Agent.tools[r.Tool].like, r.Tool)
	return rawjson.Must([]any{r.Agent.Name, r.Session, r.Event.Name, moment, r.Dir, like, value, output})
}
