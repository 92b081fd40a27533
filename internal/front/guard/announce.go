package guard

import (
	"cmp"
	"os"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/store/callers"
)

// announce tells our MCP server which session is about to call it, and from where. It does
// so for every MCP tool, since the agent's settings do not always show which server is ours.
func (c call) announce(t agents.Tool, ruling agents.Ruling) {
	stopped := ruling.Failure != "" || ruling.Decision == string(hooks.Deny)
	if c.Event.Phase != agents.Before || stopped || !strings.HasPrefix(t.Like, "mcp__") {
		return
	}
	coming := callers.Call{Agent: c.Agent.Name, ID: c.CallID, Tool: t.Like, Input: c.Input}
	if ruling.Input != nil {
		coming.Input = ruling.Input
	}
	dataDir, _ := folders.Data() // the workspace could not have been found without it
	from := callers.Caller{Session: c.Session, Dir: c.Dir}
	_ = callers.Notes{DataDir: dataDir}.Leave(coming, from, cmp.Or(c.process, os.Getpid())) // with no note, the server says where it ran
}
