package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/basisd/basisd/tool"
)

// Request is an agent's question about one call to a tool.
type Request struct {
	Agent   string // who really sent it: Cursor also runs Claude Code's hooks
	Session string
	Project string // where the agent was started, if it says
	Dir     string // its current folder, if it says
	After   bool   // the call has run

	Tool   string
	Input  json.RawMessage
	Server string // an MCP tool's server, if that is certain
	Like   string // these two as from Describe
	Plan   func(tool.Input) (tool.Plan, error)

	format format
	fields object
	output json.RawMessage
	failed bool // the event is that of a call that failed
}

// ReadRequest reads what an agent, one of Names, sent to its hook.
func ReadRequest(agent string, data []byte) (*Request, error) {
	fields, err := readObject(data)
	if err != nil {
		return nil, fmt.Errorf("the request is %w", err)
	}
	event := fields.text("hook_event_name")
	if _, cursors := formats[cursor].outputs[event]; agent == claude && (cursors || fields.has("cursor_version")) {
		agent = cursor
	}
	f := formats[agent]
	outputKey, known := f.outputs[event]
	r := &Request{
		Agent: agent, Session: cmp.Or(fields.text("conversation_id"), fields.text("session_id")),
		Project: os.Getenv(f.projectVariable), After: outputKey != "",
		Tool: fields.text("tool_name"), Input: fields["tool_input"],
		format: f, fields: fields, output: fields[outputKey], failed: strings.HasSuffix(event, "Failure"),
	}
	switch {
	case !known:
		return nil, fmt.Errorf("%.64q is not an event that %s sends before or after a tool call", event, agent)
	case r.Tool == "":
		return nil, fmt.Errorf("the request has no %q", "tool_name")
	case r.After && r.output == nil:
		return nil, fmt.Errorf("the request has no %q", outputKey)
	}
	if agent == cursor {
		r.Project = cmp.Or(append(fields.texts("workspace_roots"), r.Project)...)
		r.Input, r.output = unwrap(r.Input), unwrap(r.output)
	}
	r.Dir = cmp.Or(fields.text("cwd"), r.Project)
	r.Like, r.Plan = Describe(agent, r.Tool, r.Dir)
	r.findServer()
	return r, nil
}

// CanAsk reports whether the agent would put a hook's question to its user.
func (r *Request) CanAsk() bool { return r.format.canAsk }

func (r *Request) findServer() {
	switch server, name := splitMCP(r.Agent, r.Tool); r.Agent {
	case gemini:
		if context := objectOf(r.fields["mcp_context"]); context.has("server_name") {
			r.Server = context.text("server_name")
			r.Like, r.Plan = mcpName(r.Server, cmp.Or(context.text("tool_name"), name)), nil
		}
	case claude, codex:
		// More underscores could be the rest of another server's name, unless they are a bridged tool's.
		if strings.HasPrefix(name, "mcp__") || !strings.Contains("_"+name, "__") {
			r.Server = server
		}
	}
}

func (r *Request) isMCP() bool { return strings.HasPrefix(r.Like, "mcp__") }

// changesFiles reports whether the tool's output is only a receipt for a write.
func (r *Request) changesFiles() bool { return slices.Contains([]string{writeFile, editFile}, r.Like) }

// unwrap returns the object that Cursor has put into a string, or else the value as it is.
func unwrap(value json.RawMessage) json.RawMessage {
	if text, ok := textOf(value); ok && objectOf([]byte(text)) != nil {
		return json.RawMessage(strings.TrimLeft(text, bom+" \t\r\n"))
	}
	return value
}
