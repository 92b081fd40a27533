package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// message is a request, a notification or a response from a client.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`

	raw       []byte
	params    params
	badParams bool
}

// params are those of all the methods that we read ourselves.
type params struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`

	ClientInfo    clientInfo             `json:"clientInfo"`
	Capabilities  capabilities           `json:"capabilities"`
	RequestID     json.RawMessage        `json:"requestId"`
	Notifications mcp.SubscriptionFilter `json:"notifications"`

	RequestState   string                     `json:"requestState"`
	InputResponses map[string]json.RawMessage `json:"inputResponses"`

	Meta struct {
		ProgressToken json.RawMessage `json:"progressToken"`
		Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
		ClientInfo    clientInfo      `json:"io.modelcontextprotocol/clientInfo"`
		Capabilities  *capabilities   `json:"io.modelcontextprotocol/clientCapabilities"`
	} `json:"_meta"`
}

// lenient lets an ambiguous input through to the pipeline, which refuses it and logs it.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode returns a message, or else the response that refuses it.
func decode(data []byte) (*message, *response) {
	m := &message{raw: data}
	if jsonv2.Unmarshal(data, m, lenient) != nil {
		return nil, failure(nil, mcp.PARSE_ERROR, "the message is not one JSON-RPC object")
	}
	switch kind := jsontext.Value(m.ID).Kind(); {
	case m.ID != nil && kind != '"' && kind != '0' && (kind != 'n' || !m.isResponse()):
		return nil, failure(nil, mcp.INVALID_REQUEST, "an id must be a string or a number")
	case m.Version != mcp.JSONRPC_VERSION:
		return nil, failure(m.ID, mcp.INVALID_REQUEST, `a message needs "jsonrpc": "2.0"`)
	case ambiguous(data, "jsonrpc", "id", "method", "params"), ambiguous(m.Params, "name", "arguments", "_meta"):
		return nil, failure(m.ID, mcp.INVALID_REQUEST, "the message repeats a key, or has one of the protocol's in another case")
	case m.Params != nil:
		m.badParams = jsonv2.Unmarshal(m.Params, &m.params, lenient) != nil
	}
	return m, nil
}

// ambiguous reports whether a proxy in front of us could read other values at these keys than we do.
func ambiguous(object []byte, keys ...string) bool {
	members, repeated := rawjson.LeadingMembers(object)
	for given := range members {
		if slices.ContainsFunc(keys, func(key string) bool { return given != key && strings.EqualFold(given, key) }) {
			return true
		}
	}
	return repeated != nil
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

// encode returns a message as one line. It is empty for a notification that JSON cannot hold, such as a progress of NaN.
func encode(message any) []byte {
	line, err := json.Marshal(message)
	if r, ok := message.(*response); ok && err != nil {
		return encode(failure(r.ID, mcp.INTERNAL_ERROR, "the result is not JSON: %v", err))
	} else if err != nil {
		return nil
	}
	return append(line, '\n')
}
