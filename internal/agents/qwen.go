package agents

import (
	"regexp"
	"strings"
)

var qwen = &Agent{
	Name: "qwen", Title: "Qwen Code", Program: "qwen", Tested: "0.24.4", Client: "qwen-*",

	toolset: toolset{
		tools: map[string]native{
			"run_shell_command": {like: execute, paths: []string{"directory"}},
			"monitor":           {like: execute, paths: []string{"directory"}, unreviewed: true},
			"read_file":         {like: readFile, paths: filePath},
			"zoom_image":        {like: readFile, paths: filePath},
			"write_file":        {like: writeFile, paths: filePath},
			"edit":              {like: editFile, paths: filePath},
			"notebook_edit":     {like: editFile, paths: []string{"notebook_path"}},
			"grep_search":       {like: search, paths: plainPath, filter: "glob"},
			"web_fetch":         {urls: plainURL},
			"glob":              {like: listFiles, paths: plainPath},
			"list_directory":    {like: listFiles, paths: plainPath},
			"read_mcp_resource": {server: "server_name"},
		},
		inert: `agent ask_user_question cron_create cron_delete cron_list enter_plan_mode enter_worktree exit_plan_mode exit_worktree
			get_goal list_agents loop_wakeup record_artifact report_findings send_message skill task_stop todo_write tool_call
			tool_search update_goal web_search`,
		// It trims a path, and takes out the backslashes that a shell would need.
		spellings: func(path string) []string {
			return []string{regexp.MustCompile(`\\(\W)`).ReplaceAllString(strings.TrimSpace(path), "$1")}
		},
	},

	Events: []Event{
		{Name: "PreToolUse"},
		{Name: "PostToolUse", Phase: Succeeded, output: "tool_response"},
		{Name: "PostToolUseFailure", Phase: Failed, output: "error"},
		{Name: "PostToolBatch", Phase: BatchEnded},
	},
	protocol: protocol{
		projectVariable: "QWEN_PROJECT_DIR",
		normalize:       func(r *Request) { r.fields.Rename("tool_call_id", "tool_use_id") }, // a batch has only that id
		result:          llmContent,
		fate:            qwenFate,
		before:          permission, after: qwenAfter, tell: qwenTell, tellsLate: true,
		asks: true, rewrites: ignoresIt, silent: true, needsSuccess: true,
	},

	Settings: Settings{
		Project:     oneSettingsFile.In(".qwen"),
		User:        func(home string) Files { return oneSettingsFile.In(folderOr("QWEN_HOME", home, ".qwen")) },
		RootOnly:    true,
		Standby:     true,
		Hook:        grouped(`{"name":"basisd","type":"command","command":%s,"timeout":60}`, TrailingComma),
		Server:      ServerEntry{Key: "mcpServers", Entry: bridgingServer, Bridges: true, InSystem: qwenSystem},
		SystemHooks: qwenSystem,
		Switch:      Switch{Project: []string{".qwen/settings.json"}, User: "settings.json", Keys: []string{"disableAllHooks"}, Off: true},
		Next:        []string{"Run `qwen mcp approve basisd`, and restart Qwen Code. /mcp and /hooks should list basisd."},
	},
}

var qwenSystem = []string{"/etc/qwen-code/settings.json", "/Library/Application Support/QwenCode/settings.json"}

// qwenAfter answers with a stop, whose reason the model gets in place of the output. After a batch, that is the last call's.
func qwenAfter(r *Request, output Output) Delivery {
	switch {
	case r.Event.Phase == Failed:
		return r.postponed()
	case r.Event.Phase == BatchEnded && !r.last:
		return r.sentAnyway("a failed call, unless it is the last of those made at once")
	}
	return Delivery{answer: message{"continue": false, "stopReason": output.reason()}}
}

// qwenFate finds its user's no in a batch.
func qwenFate(r *Request) (Fate, bool) {
	const refused = `"[Operation Cancelled] Reason: User did not allow tool call"`
	if r.Event.Phase != BatchEnded || r.fields.Text("status") != "cancelled" {
		return Untold, false
	}
	response := objectOf(r.fields["tool_response"])
	neverStarted := response.Text("execution_status") == "not_started"
	return RefusedByUser, neverStarted && strings.Contains(string(response["response_parts"]), refused)
}

// qwenTell goes through the model, since Qwen Code shows its user no message from these hooks.
func qwenTell(r *Request, answer message, notice string) []message {
	answer["hookSpecificOutput"] = message{"hookEventName": r.Event.Name, "additionalContext": "Tell the user this. " + notice}
	return []message{answer}
}
