package agents

import (
	"path/filepath"
	"strings"
)

var claude = &Agent{
	Name: "claude", Title: "Claude Code", Program: "claude", Tested: "2.1.358", Client: "claude-code", Moves: true,

	toolset: toolset{
		tools: map[string]native{
			"Bash":         {like: execute},
			"PowerShell":   {like: execute, powershell: true},
			"Monitor":      {like: execute, textless: "ws", unreviewed: true},
			"TaskOutput":   {outputOf: execute},
			"Read":         {like: readFile, paths: filePath},
			"Write":        {like: writeFile, paths: filePath},
			"Edit":         {like: editFile, paths: filePath},
			"MultiEdit":    {like: editFile, paths: filePath},
			"NotebookEdit": {like: editFile, paths: []string{"notebook_path"}},
			"Grep":         {like: search, paths: plainPath, filter: "glob"},
			"WebFetch":     {urls: plainURL},
			"Glob":         {like: listFiles, paths: plainPath},
			"Artifact":     {reads: []string{"file_path", "file_paths"}, writes: []string{"out_dir"}},
			"Projects":     {reads: []string{"local_path"}},
			"Workflow":     {reads: []string{"scriptPath"}},

			"ReadMcpResourceTool": {server: "server"},
		},
		inert: `Agent AskUserQuestion CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree ListAgents
			ListMcpResourcesTool PushNotification RemoteTrigger ReportFindings ScheduleWakeup SendMessage Skill Task TaskCreate TaskGet
			TaskList TaskStop TaskUpdate TodoWrite ToolSearch WebSearch`,
		spellings: func(path string) []string { return []string{strings.TrimSpace(path)} },
	},

	Events: []Event{
		{Name: "PreToolUse"},
		{Name: "PostToolUse", Phase: Succeeded, output: "tool_response"},
		{Name: "PostToolUseFailure", Phase: Failed, output: "error"},
		{Name: "PostToolBatch", Phase: BatchEnded},
		{Name: "PreSkillShellCommand", inline: true},
	},
	protocol: protocol{
		projectVariable: "CLAUDE_PROJECT_DIR",
		normalize:       func(r *Request) { r.server = objectOf(r.fields["mcp_server"]).Text("name") },
		result:          claudeResult,
		fate:            claudeFate,
		before:          granting(permission), after: claudeAfter, tell: systemMessage, asks: true, silent: true,
	},

	Settings: Settings{
		Project:  Files{Hooks: ".claude/settings.json", Servers: ".mcp.json"},
		RootOnly: true,
		Local:    ".claude/settings.local.json",
		User: func(home string) Files {
			return Files{
				Hooks:   filepath.Join(folderOr("CLAUDE_CONFIG_DIR", home, ".claude"), "settings.json"),
				Servers: filepath.Join(folderOr("CLAUDE_CONFIG_DIR", home), ".claude.json"),
			}
		},
		SystemHooks: []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"},
		Hook: HookEntry{
			JSON:    `{"type":"command","command":%s,"timeout":60,"onFailure":"block"}`,
			Command: "command", Timeout: "timeout", FailsShut: "onFailure", Grouped: true, Rejects: []Syntax{Comment, TrailingComma},
		},
		Server: ServerEntry{
			Key: "mcpServers", Entry: plainServer, Earlier: []string{noBridgeServer},
			InSystem: []string{"/etc/claude-code/managed-mcp.json", "/Library/Application Support/ClaudeCode/managed-mcp.json"},
		},
		Switch: Switch{
			Project: []string{".claude/settings.local.json", ".claude/settings.json"}, User: "settings.json",
			Keys: []string{"disableAllHooks"}, Off: true,
		},
		Next: []string{"Restart Claude Code, and approve the basisd server if it asks. /mcp and /hooks should list basisd."},
	},
}
