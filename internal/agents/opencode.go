package agents

import "path/filepath"

var opencode = &Agent{
	Name: "opencode", Title: "OpenCode", Program: "opencode", Tested: "1.19.5", Client: "opencode",

	toolset: toolset{
		tools: map[string]native{
			"bash":  {like: execute, paths: []string{"workdir"}},
			"read":  {like: readFile, paths: []string{"filePath"}},
			"write": {like: writeFile, paths: []string{"filePath"}},
			"edit": {like: editFile, paths: []string{"filePath"}, renames: map[string]string{
				"old_string": "oldString", "new_string": "newString", "replace_all": "replaceAll",
			}},
			"apply_patch": {like: editFile, text: "patchText", patches: true},
			"grep":        {like: search, paths: plainPath, filter: "include", renames: map[string]string{"glob": "include"}},
			"webfetch":    {urls: plainURL},
			"glob":        {like: listFiles, paths: plainPath},

			"read_mcp_resource": {server: "server"},
		},
		inert:        "invalid list_mcp_resources list_mcp_resource_templates question skill task todowrite websearch",
		mcpSeparator: "_",
	},

	Events: scriptEvents, protocol: scriptProtocol,

	Settings: Settings{
		Project: opencodeFiles.In(".opencode"),
		User: func(home string) Files {
			return opencodeFiles.In(filepath.Join(folderOr("XDG_CONFIG_HOME", home, ".config"), "opencode"))
		},
		Standby: true,
		Script:  script("opencode"),
		Server: ServerEntry{
			Key: "mcp", Entry: `{"type":"local","command":["basisd","mcp"]}`, Bridges: true,
			InProject:    []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.jsonc"},
			InUserFolder: []string{"opencode.jsonc", "config.json"},
			InSystem:     []string{"/etc/opencode/opencode.json"},
		},
		Next: []string{"Restart OpenCode."},
	},
}

var opencodeFiles = Files{Hooks: "plugins/basisd.ts", Servers: "opencode.json"}
