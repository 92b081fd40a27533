// Package mcpserver serves a workspace's tools, prompts and resources over MCP, on stdio or HTTP.
//
// Both transports hand every message to a [conn], which keeps one client's requests
// in flight, and [conn.answer] routes each request. mcp-go supplies the protocol's
// types, and answers the handshake, pings and the list of tools.
//
// A "modern" request is one under the revision of 2026-07-28, which has no handshake: each request says who its client is.
package mcpserver

import (
	"context"
	"fmt"
	"strings"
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
	// NoRounds puts no question to a modern client, whose call would have to wait here between its requests.
	NoRounds bool
	// Instructions returns what a client's model is told as it connects, before the servers' own. It may be nil.
	Instructions func(agent string) string
	// OnResult may put another result in the place of a call's, under NoRounds. It may be nil.
	OnResult func(context.Context, tool.Result) tool.Result
	// OnList is told the bytes in a list that the servers have sent for one request, and may refuse it. It may be nil.
	OnList func(ctx context.Context, size int) error

	workspace *host.Workspace
	hub       *bridge.Hub
	notes     *callers.Notes // nil unless it follows agents
	worktrees *worktrees     // likewise
	identity  mcp.Implementation
	library   *server.MCPServer

	parking sync.Mutex
	tickets map[string]*ticket // by requestState

	announcing sync.Mutex
	latest     atomic.Pointer[edition]
}

// New returns a server for a workspace, which stays the caller's to close.
func New(w *host.Workspace, version string) *Server {
	s := &Server{workspace: w, hub: bridge.HubOf(w), tickets: map[string]*ticket{}}
	s.identity = mcp.Implementation{Name: "basisd", Version: version}
	// mcp-go is told of no tool, so that the workspace's view stays the one table of them.
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, r *mcp.ListToolsResult) {
		r.Tools = s.tools(ctx, requestOf(ctx))
	})
	hooks.AddAfterInitialize(func(ctx context.Context, _ any, _ *mcp.InitializeRequest, r *mcp.InitializeResult) {
		r.Instructions = s.introduce(ctx, &r.Capabilities)
	})
	hooks.AddAfterDiscover(func(ctx context.Context, _ any, _ *mcp.DiscoverRequest, r *mcp.DiscoverResult) {
		r.Instructions = s.introduce(ctx, &r.Capabilities)
	})
	s.library = server.NewMCPServer(s.identity.Name, version, server.WithToolCapabilities(true), server.WithPromptCapabilities(true),
		server.WithResourceCapabilities(true, true), server.WithCompletions(),
		server.WithHooks(hooks), server.WithExperimental(bridge.Signature(w.Root())))
	s.latest.Store(&edition{prompts: s.prompts(), replaced: make(chan struct{})})
	w.OnChange(func() { s.announce(mcp.MethodNotificationToolsListChanged) })
	s.hub.OnChange(s.announce)
	return s
}

// requestKey carries a request through mcp-go to the hooks above.
type requestKey struct{}

func requestOf(ctx context.Context) request { return ctx.Value(requestKey{}).(request) }

// introduce returns the instructions. It takes back the capabilities that no server is behind, since agents add tools for those.
func (s *Server) introduce(ctx context.Context, has *mcp.ServerCapabilities) string {
	resources, completions := s.hub.MayOffer()
	if !resources {
		has.Resources = nil
	}
	if !completions {
		has.Completions = nil
	}
	var own string
	if s.Instructions != nil {
		own = s.Instructions(requestOf(ctx).client.agent())
	}
	return strings.TrimSpace(own + "\n\n" + s.hub.Instructions(func(string) bool { return true }))
}
