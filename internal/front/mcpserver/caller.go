package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/store/callers"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// run makes a request's call in its caller's session and worktree.
func (c *conn) run(ctx context.Context, r request, call host.Request) (tool.Result, error) {
	var from callers.Caller
	guessed, agent, trees := false, agents.Find(call.Agent), c.server.worktrees
	if agent != nil && c.server.notes != nil {
		id := r.params.callID()
		from, guessed = c.server.notes.Take(callers.Call{Agent: call.Agent, ID: id, Tool: call.Tool, Input: call.Input})
	}
	call.Session = c.sessionFor(from.Session)
	if trees == nil {
		return c.server.workspace.Call(ctx, call)
	}
	w, doubt := trees.choose(ctx, call.Tool, from.Dir, agent != nil && agent.Moves)
	if guessed && doubt == "" && len(trees.checkout.Others()) > 0 {
		doubt = severalWorktrees
	}
	result, err := w.Call(ctx, call)
	if doubt != "" && err == nil && r.Method == mcp.MethodToolsCall {
		line := tool.Text(fmt.Sprintf("[basisd ran this in %s: %s]", w.Root(), doubt))
		result.Content = append(slices.Clip(result.Content), line.Content...)
	}
	return result, err
}

// sessionFor returns the session that a hook has named. A call that no hook has announced stays in the connection's latest.
func (c *conn) sessionFor(named string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session = cmp.Or(named, c.session); c.session == "" {
		c.session = "mcp-" + ident.New()
	}
	return c.session
}

// FollowAgents has each call join the session of the agent that makes it, as its hook has noted in dataDir, and run in
// the git worktree that the agent is in. open opens the workspace in such a place, and stop closes all that it has opened.
func (s *Server) FollowAgents(dataDir string, open func(dir string) (*host.Workspace, error)) (stop func()) {
	checkout, _ := repo.Of(s.workspace.Root()) // where the disk will not say, calls stay here
	s.notes = &callers.Notes{DataDir: dataDir}
	s.worktrees = &worktrees{home: s.workspace, checkout: checkout, open: open, opened: map[string]visit{}}
	return s.worktrees.close
}
