// Package mcpserver serves a workspace's tools and prompts over MCP, on stdio or HTTP.
//
// Both transports hand every message to a [conn], which keeps one client's requests
// in flight, and [conn.answer] routes each request. mcp-go supplies the protocol's
// types, and answers the requests that need nothing of the workspace but a list.
//
// A "modern" request is one under the revision of 2026-07-28, which has no handshake: each request says who its client is.
package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/callers"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// maxMessage bounds a request. It is above tool.MaxInput, so that an input
// just past that limit is refused by the pipeline, and logged.
const maxMessage = 2 * tool.MaxInput

var errTooLarge = fmt.Errorf("the message is larger than the limit of %d MiB; a call's input may have half of that", maxMessage>>20)

// Server is one workspace's MCP server.
type Server struct {
	// NoQuestions leaves a hook's questions to the workspace's approver, and puts none to clients.
	NoQuestions bool
	// Instructions returns what a client's model is told as it connects. It may be nil.
	Instructions func(agent string) string
	// OnResult may put another result in the place of a call's, under NoQuestions. It may be nil.
	OnResult func(context.Context, tool.Result) tool.Result

	workspace   *host.Workspace
	notes       *callers.Notes // nil unless it follows agents
	worktrees   *worktrees     // likewise
	identity    mcp.Implementation
	library     *server.MCPServer
	parked      sync.Map // ticket to *parked
	parkedCount atomic.Int64

	announcing sync.Mutex
	latest     atomic.Pointer[edition]
}

// New returns a server for a workspace, which stays the caller's to close.
func New(w *host.Workspace, version string) *Server {
	s := &Server{workspace: w, identity: mcp.Implementation{Name: "basisd", Version: version}}
	// mcp-go is told of no tool or prompt, so that the workspace's view stays the one table of them.
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, r *mcp.ListToolsResult) {
		r.Tools = s.tools(ctx)
	})
	hooks.AddAfterListPrompts(func(_ context.Context, _ any, _ *mcp.ListPromptsRequest, r *mcp.ListPromptsResult) {
		r.Prompts = s.prompts()
	})
	hooks.AddAfterInitialize(func(ctx context.Context, _ any, _ *mcp.InitializeRequest, r *mcp.InitializeResult) {
		r.Instructions = s.instructions(ctx)
	})
	hooks.AddAfterDiscover(func(ctx context.Context, _ any, _ *mcp.DiscoverRequest, r *mcp.DiscoverResult) {
		r.Instructions = s.instructions(ctx)
	})
	s.library = server.NewMCPServer(s.identity.Name, version, server.WithToolCapabilities(true), server.WithPromptCapabilities(true),
		server.WithHooks(hooks), server.WithExperimental(bridge.Signature(w.Root())))
	w.OnChange(s.announce)
	s.announce() // the first edition, which is news to nobody
	return s
}

// agentKey carries the client's name through mcp-go to the hooks above.
type agentKey struct{}

func (s *Server) instructions(ctx context.Context) string {
	if s.Instructions == nil {
		return ""
	}
	return s.Instructions(ctx.Value(agentKey{}).(string))
}
