package agents

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

var gemini = &Agent{
	Name: "gemini", Title: "Gemini CLI", Program: "gemini", Tested: "0.61.0", Client: "gemini-cli-mcp-client",

	toolset: toolset{
		tools: map[string]native{
			"run_shell_command":      {like: execute, paths: []string{"dir_path"}},
			"read_background_output": {outputOf: execute},
			"read_file":              {like: readFile, paths: filePath},
			"read_many_files":        {like: readFile, paths: []string{"include", "paths"}, globs: true},
			"write_file":             {like: writeFile, paths: filePath},
			"replace": {
				like: editFile, paths: filePath, guesses: filesEndingIn, renames: map[string]string{"replace_all": "allow_multiple"},
			},
			"grep_search": {
				like: search, paths: dirPath, filter: "include_pattern", renames: map[string]string{"glob": "include_pattern"},
			},
			"search_file_content": {like: search, paths: dirPath, filter: "include"},
			"web_fetch":           {urls: []string{"url", "prompt"}},
			"glob":                {like: listFiles, paths: dirPath},
			"list_directory":      {like: listFiles, paths: dirPath},
		},
		inert: `activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs google_web_search invoke_agent
			list_background_processes list_mcp_resources update_topic write_todos`,
		spellings: geminiSpellings,
		splitMCP: func(name string) (server, tool string) {
			if rest, ok := strings.CutPrefix(name, "mcp_"); ok {
				server, tool, _ = strings.Cut(rest, "_")
			}
			return server, tool
		},
	},

	Events: []Event{{Name: "BeforeTool"}, {Name: "AfterTool", Phase: Succeeded, output: "tool_response"}},
	protocol: protocol{
		projectVariable: "GEMINI_PROJECT_DIR",
		normalize: func(r *Request) {
			context := objectOf(r.fields["mcp_context"])
			r.server, r.fields["server_tool"] = context.Text("server_name"), context["tool_name"]
		},
		result: llmContent,
		fate:   failsIfItEnds(`\nExit Code: -?[1-9]\d*(\n(Signal|Background PIDs|Process Group PGID): .*)*(\n</untrusted_context>)?$`),
		before: geminiBefore, after: asRefusal("deny"), tell: systemMessage, asks: true, rewrites: mergesIt,
	},

	Settings: Settings{
		Project: oneSettingsFile.In(".gemini"),
		User: func(home string) Files {
			return oneSettingsFile.In(filepath.Join(folderOr("GEMINI_CLI_HOME", home), ".gemini"))
		},
		RootOnly:    true,
		Standby:     true,
		Hook:        grouped(`{"name":"basisd","type":"command","command":%s,"timeout":60000}`, TrailingComma, ByteOrderMark),
		SystemHooks: geminiSystem,
		Server:      ServerEntry{Key: "mcpServers", Entry: bridgingServer, Bridges: true, InSystem: geminiSystem},
		Switch: Switch{
			Project: []string{".gemini/settings.json"}, User: "settings.json",
			Keys: []string{"hooksConfig", "enabled"}, List: []string{"hooksConfig", "disabled"},
		},
		Next: []string{"Restart Gemini CLI and trust the folder: until then it ignores .gemini/. /mcp and /hooks should list basisd."},
	},
}

var (
	geminiSystem    = []string{"/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"}
	dirPath         = []string{"dir_path", "path"}
	oneSettingsFile = Files{Hooks: "settings.json", Servers: "settings.json"}
)

func geminiBefore(_ *Request, ruling Ruling) message {
	m := message{}
	if ruling.Decision != "" {
		m["decision"], m["reason"] = ruling.Decision, ruling.Reason
	}
	if ruling.Decision == "ask" {
		m["systemMessage"] = ruling.Reason // what its user is shown
	}
	if ruling.Input != nil {
		m["hookSpecificOutput"] = message{"hookEventName": "BeforeTool", "tool_input": ruling.Input}
	}
	return m
}

// llmContent reads the part of an output that is meant for the model, which also reads an error's message.
func llmContent(r *Request) (text string, failed, ok bool) {
	o := objectOf(r.output)
	if !o.Has("llmContent") {
		return "", false, false
	}
	if text, ok = plainText(o["llmContent"]); !ok {
		text = string(rawjson.Must(o["llmContent"]))
	}
	if problem := objectOf(o["error"]).Text("message"); !strings.Contains(text, problem) {
		text += "\n" + problem
	}
	return text, o.Has("error"), true
}

// geminiSpellings drops NULs and a leading @, and decodes percent signs, which Gemini CLI does twice for some tools.
func geminiSpellings(path string) []string {
	path = strings.ReplaceAll(path, "\x00", "")
	spellings := []string{path, fromURL(path), strings.ReplaceAll(path, `\`, "/")}
	if rest, ok := strings.CutPrefix(path, "@"); ok {
		spellings = append(spellings, strings.TrimLeft(rest, `/\`))
	}
	for range 2 {
		for _, spelling := range spellings {
			if decoded, err := url.PathUnescape(spelling); err == nil {
				spellings = append(spellings, decoded)
			}
		}
	}
	return spellings
}

// filesEndingIn finds what Gemini CLI may edit in place of a missing file. It searches the 50
// nearest folders that git does not ignore; this takes in the ignored ones too, so it goes much further.
func filesEndingIn(root, path string) (files []string, _ error) {
	const maxFolders = 5000
	for queue, seen := []string{root}, 0; len(queue) > 0; queue, seen = queue[1:], seen+1 {
		if seen == maxFolders {
			return nil, fmt.Errorf("there is no %.256q, and Gemini CLI would choose a file itself: give the file's whole path", path)
		}
		entries, _ := os.ReadDir(queue[0])
		for _, entry := range entries {
			switch name := filepath.Join(queue[0], entry.Name()); {
			case entry.IsDir() && entry.Name() != ".git" && entry.Name() != "node_modules":
				queue = append(queue, name)
			case entry.Name() == filepath.Base(path) && strings.HasSuffix(name, path):
				files = append(files, name)
			}
		}
	}
	return files, nil
}
