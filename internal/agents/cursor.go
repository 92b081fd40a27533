package agents

import (
	"path/filepath"
	"strings"
)

// Cursor does not say which key it uses, so whichever is there counts.
var anyPath = []string{"file_path", "path", "target_file", "target_directory"}

var cursor = &Agent{
	Name: "cursor", Title: "Cursor", Program: "cursor", Client: "cursor-vscode",

	toolset: toolset{
		tools: map[string]native{
			"Shell":  {like: execute, paths: []string{"working_directory", "cwd"}},
			"Read":   {like: readFile, paths: anyPath},
			"Write":  {like: writeFile, paths: anyPath},
			"Delete": {like: writeFile, paths: anyPath},
			"Grep":   {like: search, paths: anyPath, filter: "glob"},
		},
		inert: "Task",
		splitMCP: func(name string) (server, tool string) {
			if tool, ok := strings.CutPrefix(name, "MCP:"); ok {
				return "unknown", tool // it does not say which server
			}
			return "", ""
		},
	},

	Events: []Event{
		{Name: "preToolUse"},
		{Name: "postToolUse", Phase: Succeeded, output: "tool_output"},
		{Name: "postToolUseFailure", Phase: Failed, output: "error_message"},
	},
	protocol: protocol{
		projectVariable: "CURSOR_PROJECT_DIR",
		borrows:         "claude",
		sent: func(fields object) bool {
			return fields.Has("cursor_version") || oneOf("preToolUse postToolUse postToolUseFailure", fields.Text("hook_event_name"))
		},
		normalize: func(r *Request) {
			if open := r.fields.Texts("workspace_roots"); len(open) > 0 {
				r.Roots = open
			}
			r.fields.Rename("conversation_id", "session_id")
			unwrap(r.fields, "tool_input")
			unwrap(r.fields, "tool_output")
		},
		result: func(r *Request) (text string, failed, ok bool) {
			text, ok = joined(objectOf(r.output), "output", "stdout", "stderr")
			return text, false, ok && r.Tool == "Shell"
		},
		fate:   func(r *Request) (Fate, bool) { return Untold, r.fields.Text("failure_type") == "permission_denied" },
		before: cursorBefore, after: cursorAfter,
	},

	Settings: Settings{
		Project:     cursorFiles.In(".cursor"),
		User:        func(home string) Files { return cursorFiles.In(filepath.Join(home, ".cursor")) },
		SystemHooks: []string{"/etc/cursor/hooks.json", "/Library/Application Support/Cursor/hooks.json"},
		Hook: HookEntry{
			JSON:    `{"command":%s,"timeout":60,"failClosed":true}`,
			Command: "command", Timeout: "timeout", FailsShut: "failClosed", Versioned: true,
			Leave: `{"permission":"allow"}`, // with failClosed, silence may block
		},
		// An editor's own folder is not the project's.
		Server: ServerEntry{
			Key: "mcpServers", Entry: `{"command":"basisd","args":["mcp","-C","${workspaceFolder}"]}`,
			Root: "${workspaceFolder}", Bridges: true,
		},
		Next: []string{"Restart Cursor, and switch the basisd server on in its MCP settings."},
	},
}

var cursorFiles = Files{Hooks: "hooks.json", Servers: "mcp.json"}

func cursorBefore(_ *Request, ruling Ruling) message {
	switch {
	case ruling.Decision != "":
		return message{"permission": "deny", "user_message": ruling.Reason, "agent_message": ruling.Reason}
	case ruling.Input != nil:
		return message{"permission": "allow", "updated_input": ruling.Input}
	}
	return message{"permission": "allow"}
}

func cursorAfter(r *Request, output Output) Delivery {
	if !strings.HasPrefix(r.Describe().Like, "mcp__") || r.Event.Phase == Failed {
		return r.sentAnyway("its own tools or of a failed call")
	}
	return Delivery{answer: message{"updated_mcp_tool_output": message{"content": output.blocks(), "isError": output.IsError}}}
}
