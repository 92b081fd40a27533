// Package connect puts basisd into another agent's settings files, takes it out
// again, and recognises it there. Those files are the user's: an edit keeps
// every byte that is not ours.
package connect

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// agent is where one agent keeps its settings, and how it spells them.
type agent struct {
	name, title string

	folder       string // of its settings, in a project and in the home folder
	homeVariable string // moves the user's folder
	hooksFile    string // in folder
	serversFile  string // in folder
	systemFiles  []string

	hookSwitch hookSwitch
	events     []string
	args       []string // for the MCP server
}

var agents = []agent{
	{
		name: "claude", title: "Claude Code",
		folder: ".claude", homeVariable: "CLAUDE_CONFIG_DIR", hooksFile: "settings.json",
		systemFiles: []string{"/etc/claude-code/managed-mcp.json", "/Library/Application Support/ClaudeCode/managed-mcp.json"},
		hookSwitch:  hookSwitch{files: []string{"settings.local.json", "settings.json"}, keys: []string{"disableAllHooks"}, off: true},
		events:      []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"},
		args:        []string{"mcp", "--no-bridge"}, // it reads .mcp.json itself
	},
	{
		name: "codex", title: "Codex",
		folder: ".codex", homeVariable: "CODEX_HOME", hooksFile: "hooks.json", serversFile: "config.toml",
		systemFiles: []string{"/etc/codex/config.toml", "/etc/codex/managed_config.toml"},
		hookSwitch:  hookSwitch{files: []string{"config.toml"}, keys: []string{"features", "hooks"}},
		events:      []string{"PreToolUse", "PostToolUse"},
		args:        []string{"mcp"},
	},
	{
		name: "gemini", title: "Gemini CLI",
		folder: ".gemini", homeVariable: "GEMINI_CLI_HOME", hooksFile: "settings.json", serversFile: "settings.json",
		systemFiles: []string{"/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"},
		hookSwitch:  hookSwitch{files: []string{"settings.json"}, keys: []string{"hooksConfig", "enabled"}},
		events:      []string{"BeforeTool", "AfterTool"},
		args:        []string{"mcp"},
	},
	{
		name: "cursor", title: "Cursor",
		folder: ".cursor", hooksFile: "hooks.json", serversFile: "mcp.json",
		events: []string{"preToolUse", "postToolUse"},
		args:   []string{"mcp", "-C", cursorWorkspace}, // an editor's own folder is not the project's
	},
}

// cursorWorkspace is replaced by Cursor with the folder that it has open.
const cursorWorkspace = "${workspaceFolder}"

// Agents returns the names of the agents that can be connected.
func Agents() []string {
	var names []string
	for _, a := range agents {
		names = append(names, a.name)
	}
	return names
}

func find(name string) (agent, bool) {
	i := slices.Index(Agents(), name)
	if i < 0 {
		return agent{}, false
	}
	return agents[i], true
}

// files are the two settings files of one scope. They may be the same file.
type files struct{ servers, hooks string }

func (a agent) projectFiles(root string) files {
	f := a.filesIn(filepath.Join(root, a.folder))
	if a.name == "claude" {
		f.servers = filepath.Join(root, ".mcp.json")
	}
	return f
}

func (a agent) userFiles() (files, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return files{}, err
	}
	moved := os.Getenv(a.homeVariable)
	if a.name == "gemini" { // its variable stands for the home folder, not for the one inside
		home, moved = cmp.Or(moved, home), ""
	}
	f := a.filesIn(cmp.Or(moved, filepath.Join(home, a.folder)))
	if a.name == "claude" {
		f.servers = filepath.Join(cmp.Or(moved, home), ".claude.json")
	}
	return f, nil
}

func (a agent) filesIn(dir string) files {
	return files{servers: filepath.Join(dir, a.serversFile), hooks: filepath.Join(dir, a.hooksFile)}
}
