package mcpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// message is a request, a notification or a response from a client.
type message struct {
	Version string
	ID      json.RawMessage
	Method  mcp.MCPMethod
	Params  json.RawMessage
	Result  json.RawMessage
	Error   json.RawMessage

	raw       []byte
	params    params
	badParams bool
}

// params are those of all the methods that we read ourselves.
type params struct {
	Name      string
	Arguments json.RawMessage
	URI       string
	Cursor    string

	ClientInfo    clientInfo
	Capabilities  capabilities
	RequestID     json.RawMessage
	Notifications mcp.SubscriptionFilter

	RequestState   string
	InputResponses map[string]json.RawMessage

	Meta struct {
		ProgressToken json.RawMessage `json:"progressToken"`
		Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
		ClientInfo    clientInfo      `json:"io.modelcontextprotocol/clientInfo"`
		Capabilities  *capabilities   `json:"io.modelcontextprotocol/clientCapabilities"`
		ClaudeCallID  any             `json:"claudecode/toolUseId"`
		CodexCallID   any             `json:"callId"` // another client may mean anything by it
	}
}

// field returns where a key's value is decoded to, or nil. The arguments may be large, and stay where they are.
func (p *params) field(key string) any {
	switch key {
	case "name":
		return &p.Name
	case "_meta":
		return &p.Meta
	case "uri":
		return &p.URI
	case "cursor":
		return &p.Cursor
	case "clientInfo":
		return &p.ClientInfo
	case "capabilities":
		return &p.Capabilities
	case "requestId":
		return &p.RequestID
	case "notifications":
		return &p.Notifications
	case "requestState":
		return &p.RequestState
	case "inputResponses":
		return &p.InputResponses
	}
	return nil
}

// callID returns the id by which the agent's hook knows the call, if the agent sends it.
func (p *params) callID() string {
	claude, _ := p.Meta.ClaudeCallID.(string)
	codex, _ := p.Meta.CodexCallID.(string)
	return cmp.Or(claude, codex)
}

func (m *message) isResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }
func (m *message) isRequest() bool  { return m.ID != nil && !m.isResponse() }
func (m *message) modern() bool     { return mcp.IsModernProtocol(m.params.Meta.Version) }

// checkRevision refuses a request that names a revision which we do not speak, or lacks what that revision demands.
func (m *message) checkRevision() *response {
	switch meta := m.params.Meta; {
	case !mcp.IsValidProtocolVersion(meta.Version):
		refusal := mcp.UnsupportedProtocolVersionError{Version: meta.Version, Supported: mcp.ValidProtocolVersions}.JSONRPCError()
		return &response{Version: mcp.JSONRPC_VERSION, ID: m.ID, Error: &refusal.Error}
	case meta.Capabilities == nil:
		return m.lacks(mcp.MetaKeyClientCapabilities)
	}
	return nil
}

func (m *message) lacks(metaKey string) *response {
	return failure(m.ID, mcp.INVALID_PARAMS, "missing or invalid _meta field %s", metaKey)
}

type response struct {
	Version string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id"`
	Result  any                      `json:"result,omitempty"`
	Error   *mcp.JSONRPCErrorDetails `json:"error,omitempty"`
}

func failure(id json.RawMessage, code int, format string, args ...any) *response {
	details := &mcp.JSONRPCErrorDetails{Code: code, Message: fmt.Sprintf(format, args...)}
	return &response{Version: mcp.JSONRPC_VERSION, ID: id, Error: details}
}

// outgoing is a notification to a client or, with an id, a request.
type outgoing struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  any             `json:"params,omitempty"`
}

// sender takes the messages that precede a request's response. Each transport has its own.
type sender func(message any)

func (send sender) notify(method string, params any) {
	send(outgoing{Version: mcp.JSONRPC_VERSION, Method: method, Params: params})
}

// line is a message that is ready to be written.
type line struct{ rawjson.Stream }

// encode returns nil for a notification that JSON cannot hold, such as a progress of NaN.
func encode(message any) *line {
	stream, err := rawjson.NewStream(message)
	if r, ok := message.(*response); ok && err != nil {
		return encode(failure(r.ID, mcp.INTERNAL_ERROR, "the result is not JSON: %v", err))
	} else if err != nil {
		return nil
	}
	return &line{stream}
}

func (l *line) write(w io.Writer) error { return l.WriteLine(w, true) }
