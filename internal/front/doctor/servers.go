package doctor

import (
	"fmt"
	"slices"

	"github.com/basisd/basisd/internal/tools/bridge"
)

// checkServers warns of MCP servers that reach the agent twice, past their pin, or not at all.
func (w Workspace) checkServers(f Found) (checks []Check) {
	servers, _ := bridge.DeclaredBy(w.Builder) // its error has been reported
	entry, own := f.Settings.Server, f.Servers(w.Root)
	earlier, usersOwn := f.HasEarlierServer()
	connect := "basisd connect " + f.Name
	if usersOwn {
		connect += " --user"
	}
	for _, s := range servers {
		warn := func(format, mend string) {
			checks = append(checks, Check{"servers", Warning, fmt.Sprintf(format, s.Program()), mend})
		}
		switch left := entry.Leaves(s.Program().Origin.File); {
		case s.Skipped():
		case left && s.Pin() != nil:
			warn("it connects to %s itself, so the pin does not apply", "move that entry from .mcp.json to .basis/mcp.json")
		case left:
		case earlier && !entry.Bridges:
			warn("an earlier release's entry for basisd leaves out %s", connect)
		case slices.Contains(own, s.Program().Name):
			warn("its own settings also name %s, so it sees those tools twice", "take that server out of "+f.Title+"'s settings")
		}
	}
	return checks
}
