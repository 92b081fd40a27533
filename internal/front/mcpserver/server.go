// Package mcpserver serves a workspace's tools and prompts over MCP, on stdio or HTTP.
package mcpserver

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// maxMessage bounds a request. It is above tool.MaxInput, so that an input
// just past that limit is refused by the pipeline, and logged.
const maxMessage = 2 * tool.MaxInput

// door is the only tool that mcp-go is told of. Every call is turned to it and
// every listing is filled in afterwards, so the workspace's view stays the one
// table of tools, and a guessed name reaches the audit log like any other.
// Prompts have a door of the same name.
const door = "door"

// Server is one workspace's MCP server.
type Server struct {
	// NoQuestions leaves a hook's questions to the workspace's approver, and puts none to clients.
	NoQuestions bool
	// Instructions returns what a client's model is told as it connects. It may be nil.
	Instructions func(agent string) string

	workspace   *host.Workspace
	mcp         *server.MCPServer
	sessions    sync.Map // id to *webSession
	parked      sync.Map // ticket to *parked
	parkedCount atomic.Int64

	announcing sync.Mutex
	announced  []mcp.Prompt // the list, as of the latest change
}

// New returns a server for a workspace, which stays the caller's to close.
func New(w *host.Workspace, version string) *Server {
	s := &Server{workspace: w}
	hooks := &server.Hooks{}
	s.trackSessions(hooks)
	hooks.AddAfterListTools(s.list)
	hooks.AddAfterInitialize(func(ctx context.Context, _ any, _ *mcp.InitializeRequest, r *mcp.InitializeResult) {
		r.Instructions = s.instructions(ctx)
	})
	hooks.AddAfterDiscover(func(ctx context.Context, _ any, _ *mcp.DiscoverRequest, r *mcp.DiscoverResult) {
		r.Instructions = s.instructions(ctx)
	})
	hooks.AddBeforeCallTool(func(_ context.Context, _ any, r *mcp.CallToolRequest) {
		r.Params.Name, r.Params.Arguments = door, r.Params.Name // the input is in RawArguments
	})
	hooks.AddAfterListPrompts(func(_ context.Context, _ any, _ *mcp.ListPromptsRequest, r *mcp.ListPromptsResult) {
		r.Prompts = s.prompts()
	})
	hooks.AddBeforeGetPrompt(turnPromptToDoor)
	s.mcp = server.NewMCPServer("basisd", version, server.WithToolCapabilities(true), server.WithPromptCapabilities(true),
		server.WithHooks(hooks), server.WithExperimental(bridge.Signature(w.Root())))
	s.mcp.AddTool(mcp.NewTool(door), s.call)
	s.mcp.AddPrompt(mcp.NewPrompt(door), s.getPrompt)
	w.OnChange(s.announce)
	s.promptsChanged() // the first list, which is news to nobody
	return s
}

func (s *Server) instructions(ctx context.Context) string {
	if s.Instructions == nil {
		return ""
	}
	return s.Instructions(clientName(ctx))
}

// announce tells clients of a change. It cannot compare the tools, since listing them starts lazy plugins.
func (s *Server) announce() {
	s.mcp.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)
	if s.promptsChanged() {
		s.mcp.SendNotificationToAllClients(mcp.MethodNotificationPromptsListChanged, nil)
	}
}

// onlyListWait is how long slow plugins and servers can hold up a client that ignores those notifications. Codex gives a server 30 seconds.
const onlyListWait = 20 * time.Second

func (s *Server) list(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
	var wait time.Duration // none for a slow plugin: clients are notified when it is ready
	if a := agents.Find(clientName(ctx)); a != nil && a.ListsOnce {
		wait = onlyListWait
	}
	now, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	result.Tools = []mcp.Tool{}
	for _, info := range s.workspace.Tools(now) {
		result.Tools = append(result.Tools, wireTool(info.Spec))
	}
}

func (s *Server) call(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var token mcp.ProgressToken
	if r.Params.Meta != nil {
		token = r.Params.Meta.ProgressToken
	}
	request := s.request(ctx, r.Params.Arguments.(string), r.Params.RawArguments, token)
	if request.Approver != nil && server.IsModernRequest(ctx) {
		return s.callInRounds(ctx, request, r.Params.MultiRoundTripParams)
	}
	return reply(s.govern(ctx, request))
}

func (s *Server) request(ctx context.Context, name string, input []byte, token mcp.ProgressToken) host.Request {
	request := host.Request{Tool: name, Input: input, Agent: clientName(ctx)}
	if token != nil {
		request.OnProgress = func(p tool.Progress) { s.progress(ctx, token, p) }
	}
	if s.canAsk(ctx) {
		request.Approver = s.elicit
	}
	return request
}

// govern makes a call. Only an unknown tool is an error: a denial is a result, which the model can read and act on.
func (s *Server) govern(ctx context.Context, request host.Request) (tool.Result, error) {
	result, err := s.workspace.Call(ctx, request)
	if err != nil && host.OutcomeOf(result, err) != host.Unknown {
		return tool.Errorf("%v", err), nil
	}
	return result, err
}

func reply(result tool.Result, unknown error) (*mcp.CallToolResult, error) {
	if unknown != nil {
		return nil, server.NewHandlerError(invalidParams{unknown})
	}
	return wireResult(result), nil
}

type invalidParams struct{ error }

func (e invalidParams) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.NewRequestId(nil), mcp.INVALID_PARAMS, e.Error(), nil)
}

func clientName(ctx context.Context) string {
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok && session.GetClientInfo().Name != "" {
		if a := agents.OfClient(session.GetClientInfo().Name); a != nil {
			return a.Name // so that it has one name, by this route and by its hook
		}
		return session.GetClientInfo().Name
	}
	return "mcp"
}

func (s *Server) progress(ctx context.Context, token mcp.ProgressToken, p tool.Progress) {
	const method = "notifications/progress"
	params := map[string]any{"progressToken": token, "progress": p.Done}
	if p.Total > 0 {
		params["total"] = p.Total
	}
	if p.Message != "" {
		params["message"] = p.Message
	}
	if c, ok := server.ClientSessionFromContext(ctx).(*stdioConn); ok {
		c.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "method": method, "params": params}) // now, so that it precedes the result
		return
	}
	_ = s.mcp.SendNotificationToClient(ctx, method, params)
}
