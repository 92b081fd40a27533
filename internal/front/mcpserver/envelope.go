package mcpserver

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

var errIDInUse = errors.New("this id belongs to a request that is still running")

// envelope is as much of a message as it takes to route it, and to answer the commonest one.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Params  struct {
		RequestID json.RawMessage            `json:"requestId"`
		Name      string                     `json:"name"`
		Arguments json.RawMessage            `json:"arguments"`
		Meta      map[string]json.RawMessage `json:"_meta"`
	} `json:"params"`
}

func (e *envelope) isRequest() bool { return e.Method != "" && e.ID != nil && string(e.ID) != "null" }

// plainCall reports whether it is a call under a revision that has the handshake.
func (e *envelope) plainCall() bool {
	return e.Version == mcp.JSONRPC_VERSION && e.isRequest() && e.Method == mcp.MethodToolsCall && e.Params.Meta[mcp.MetaKeyProtocolVersion] == nil
}

func (e *envelope) progressToken() mcp.ProgressToken {
	if raw := e.Params.Meta["progressToken"]; raw != nil && string(raw) != "null" {
		return raw
	}
	return nil
}

// answer makes a plain call. mcp-go would decode it four more times, which costs more than all of the policy.
func (s *Server) answer(ctx context.Context, e *envelope) response {
	result, unknown := s.govern(ctx, s.request(ctx, e.Params.Name, e.Params.Arguments, e.progressToken()))
	if unknown != nil {
		return failure(e.ID, mcp.INVALID_PARAMS, unknown.Error())
	}
	return response{Version: mcp.JSONRPC_VERSION, ID: e.ID, Result: &callResult{append([]tool.Content{}, result.Content...), result.Structured, result.IsError}}
}
