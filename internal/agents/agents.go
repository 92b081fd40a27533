// Package agents describes other coding agents, a file for each: what its tools do,
// how it talks to a hook, and where its settings are. `basisd hook`, `connect` and
// `doctor` all work from that one description, so a new agent is a file and a line in All.
package agents

import (
	"path"
	"slices"
)

// All are the agents that basisd can guard.
var All = []*Agent{claude, codex, gemini, cursor, copilot, opencode, pi, qwen}

// Agent is one coding agent.
type Agent struct {
	Name    string // on basisd's command line and in its log
	Title   string // for people
	Program string // what its user types
	Tested  string // the version that the tests run; empty if they cannot run it

	Client    string // what it calls itself as an MCP client, as a glob
	ListsOnce bool   // it keeps the first list of tools that an MCP server gives it
	Moves     bool   // the folder that it tells its hook follows it into a worktree

	Settings Settings
	Events   []Event // at which it is to run the hook

	toolset
	protocol
}

// Find returns the agent of that name, or nil.
func Find(name string) *Agent {
	return first(func(a *Agent) bool { return a.Name == name })
}

// OfClient returns the agent behind an MCP client's name, or nil.
func OfClient(name string) *Agent {
	return first(func(a *Agent) bool {
		matches, _ := path.Match(a.Client, name)
		return matches
	})
}

func first(is func(*Agent) bool) *Agent {
	if i := slices.IndexFunc(All, is); i >= 0 {
		return All[i]
	}
	return nil
}

// Names returns every agent's name.
func Names() (names []string) {
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}
