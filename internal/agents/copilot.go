package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/text/rawjson"
)

var copilot = &Agent{
	Name: "copilot", Title: "Copilot CLI", Program: "copilot", Tested: "1.0.102", Client: "*copilot*",

	toolset: toolset{
		tools: map[string]native{
			"bash":            {like: execute},
			"powershell":      {like: execute, powershell: true},
			"read_bash":       {outputOf: execute},
			"read_powershell": {outputOf: execute},
			"stop_bash":       {outputOf: execute},
			"view":            {like: readFile, paths: plainPath},
			"create":          {like: writeFile, paths: plainPath, renames: map[string]string{"content": "file_text"}},
			"edit": {
				like: editFile, paths: plainPath, renames: map[string]string{"old_string": "old_str", "new_string": "new_str"},
			},
			"apply_patch": {like: editFile, text: "input", patches: true},
			"grep":        {like: search, paths: []string{"paths", "path"}, filter: "glob"},
			"rg":          {like: search, paths: []string{"paths", "path"}, filter: "glob"},
			"web_fetch":   {urls: plainURL},
			"glob":        {like: listFiles, paths: []string{"paths", "path"}},
		},
		inert: `ask_user fetch_copilot_cli_documentation list_agents list_bash read_agent report_intent session_store_sql skill sql task
			task_complete web_search write_agent`,
		mcpSeparator: "-",
	},

	Events: []Event{
		{Name: "preToolUse"},
		{Name: "postToolUse", Phase: Succeeded, output: "toolResult"},
		{Name: "postToolUseFailure", Phase: Failed, output: "error"},
	},
	protocol: protocol{
		borrows: "claude",
		// The variable alone could be inherited, by a Claude Code that Copilot CLI has started.
		sent:      func(fields object) bool { return os.Getenv("COPILOT_CLI") != "" && fields.Has("timestamp") },
		normalize: copilotRequest,
		result: func(r *Request) (text string, failed, ok bool) {
			o := objectOf(r.output)
			text, ok = joined(o, "textResultForLlm", "text_result_for_llm")
			return text, o.Text("resultType")+o.Text("result_type") == "failure", ok
		},
		fate:   failsIfItEnds(`<shellId: \S+ completed with exit code -?[1-9]\d*>$`),
		before: granting(copilotBefore), after: copilotAfter, asks: true, silent: true,
		tell: func(_ *Request, answer message, notice string) []message {
			return []message{{"type": "progress", "message": notice}, answer}
		},
	},

	Settings: Settings{
		Project: Files{Hooks: ".github/hooks/basisd.json", Servers: ".github/mcp.json"},
		User: func(home string) Files {
			return Files{Hooks: "hooks/basisd.json", Servers: "mcp-config.json"}.In(folderOr("COPILOT_HOME", home, ".copilot"))
		},
		AtTop: true, Standby: true,
		Hook: HookEntry{
			JSON:    `{"type":"command","bash":%s,"timeoutSec":60}`,
			Command: "bash", Timeout: "timeoutSec", Versioned: true, Rejects: []Syntax{Comment, TrailingComma, ByteOrderMark},
			// It shows no stderr.
			Refusal: `{"permissionDecision":"deny","permissionDecisionReason":"basisd is not on PATH, and every tool call needs it."}`,
		},
		Server: ServerEntry{Key: "mcpServers", Entry: plainServer, Earlier: []string{noBridgeServer}, InProject: []string{".mcp.json"}},
		Switch: Switch{
			Project: []string{".github/copilot/settings.local.json", ".github/copilot/settings.json"}, User: "../settings.json",
			Keys: []string{"disableAllHooks"}, Off: true,
		},
		Next:      []string{"Restart Copilot CLI and trust the folder: until then it does not start the basisd server."},
		Distrusts: copilotDistrusts,
	},
}

// copilotsNames are its tools, by the names that it gives them for Claude Code's hooks.
var copilotsNames = map[string]string{
	"Bash": "bash", "Read": "view", "Write": "create", "Edit": "edit", "Grep": "grep", "Glob": "glob", "Agent": "task",
	"WebFetch": "web_fetch", "WebSearch": "web_search", "AskUserQuestion": "ask_user",
}

// copilotRequest reads both its own format, which names no event, and the one that it has for Claude Code's hooks.
func copilotRequest(r *Request) {
	f := r.fields
	renames := map[string]string{"sessionId": "session_id", "toolName": "tool_name", "toolArgs": "tool_input", "tool_result": "toolResult"}
	for from, to := range renames {
		f.Rename(from, to)
	}
	if at, err := time.Parse(time.RFC3339, f.Text("timestamp")); err == nil {
		f["timestamp"] = rawjson.Must(at.UnixMilli())
	}
	if started := f.Text("cwd"); started != "" { // its hooks run at the checkout's top
		r.Roots = []string{started}
	}
	name, event := f.Text("tool_name"), f.Text("hook_event_name")
	if event != "" {
		name, event = cmp.Or(copilotsNames[name], name), strings.ToLower(event[:1])+event[1:]
	}
	switch {
	case event != "", name == "":
	case f["toolResult"] != nil:
		event = "postToolUse"
	case f["error"] != nil:
		event = "postToolUseFailure"
	default:
		event = "preToolUse"
	}
	unwrap(f, "tool_input")
	if _, bare := textOf(f["tool_input"]); bare { // a patch is the whole input
		f["patch"], f["tool_input"] = f["tool_input"], rawjson.Must(object{"input": f["tool_input"]})
	}
	if name == "edit" && objectOf(f["tool_input"]).Has("input") && !objectOf(f["tool_input"]).Has("path") {
		name = "apply_patch"
	}
	f["tool_name"], f["hook_event_name"] = rawjson.Must(name), rawjson.Must(event)
}

func copilotBefore(r *Request, ruling Ruling) message {
	m := message{}
	if ruling.Decision != "" {
		m["permissionDecision"], m["permissionDecisionReason"] = ruling.Decision, ruling.Reason
	}
	if ruling.Input != nil && r.fields.Has("patch") {
		m["modifiedArgs"] = objectOf(ruling.Input)["input"]
	} else if ruling.Input != nil {
		m["modifiedArgs"] = ruling.Input
	}
	return m
}

// copilotAfter can mask a command that exits with an error, since the tool itself has then succeeded.
func copilotAfter(r *Request, output Output) Delivery {
	if r.Event.Phase == Failed {
		return r.sentAnyway("a tool that has failed")
	}
	return Delivery{answer: message{"modifiedResult": message{"resultType": "success", "textResultForLlm": output.reason()}}}
}

func copilotDistrusts(c Connection) string {
	trusted, _ := c.Read(filepath.Join(filepath.Dir(c.User.Servers), "config.json"), "trustedFolders").([]any)
	if len(c.Projects) == 0 || slices.ContainsFunc(trusted, func(dir any) bool { return folders.Holds(fmt.Sprint(dir), c.Projects[0]) }) {
		return ""
	}
	return "start copilot here, and trust the folder for later sessions too"
}
