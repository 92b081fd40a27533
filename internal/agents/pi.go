package agents

import "strings"

var pi = &Agent{
	Name: "pi", Title: "pi", Program: "pi", Tested: "1.11.0", Client: "pi",

	toolset: toolset{
		tools: map[string]native{
			"bash":       {like: execute},
			"powershell": {like: execute, powershell: true},
			"read":       {like: readFile, paths: plainPath},
			"write":      {like: writeFile, paths: plainPath},
			"edit":       {like: editFile, paths: plainPath},
			"grep":       {like: search, paths: plainPath, filter: "glob"},
			"find":       {like: listFiles, paths: plainPath},
			"ls":         {like: listFiles, paths: plainPath},
		},
		inert:     "codemode tool_search", // the calls that a codemode script makes are judged one by one
		spellings: func(path string) []string { return []string{fromURL(path), strings.TrimPrefix(path, "@")} },
	},

	Events: scriptEvents, protocol: scriptProtocol,

	Settings: Settings{
		Project:  piFiles.In(".pi"),
		User:     func(home string) Files { return piFiles.In(folderOr("PI_CODING_AGENT_DIR", home, ".pi/agent")) },
		RootOnly: true,
		Standby:  true,
		Script:   script("pi"),
		// Without "direct", the model would reach the tools only by writing a script.
		Server: ServerEntry{Key: "mcpServers", Entry: `{"command":"basisd","args":["mcp"],"exposure":"direct"}`, Bridges: true},
		Next:   []string{"Restart pi and trust the project: until then it does not start the basisd server."},
	},
}

var piFiles = Files{Hooks: "extensions/basisd.ts", Servers: "mcp.json"}
