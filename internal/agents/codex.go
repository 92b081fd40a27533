package agents

import (
	"path/filepath"
	"slices"
	"strings"
)

// Codex clears a server's environment, and would give up on a tool long before basisd does.
const codexServer = `[mcp_servers.basisd]
command = "basisd"
args = ["mcp"]
env_vars = ["BASIS_CONFIG_DIR", "BASIS_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "BASIS_LOG_DAYS", "BASIS_TRUST"]
tool_timeout_sec = 600
`

var codex = &Agent{
	Name: "codex", Title: "Codex", Program: "codex", Tested: "0.177.3", Client: "codex-mcp-client", ListsOnce: true,

	toolset: toolset{
		tools: map[string]native{
			"Bash":        {like: execute, paths: []string{"workdir"}, patches: true},
			"apply_patch": {like: editFile, patches: true},
			"view_image":  {like: readFile, paths: plainPath},

			"read_mcp_resource": {server: "server"},
		},
		inert: `create_goal get_goal update_goal update_plan list_agent_models request_user_input message_userrequest_user_input web_search
			list_mcp_resources list_mcp_resource_templates spawn_agent multi_agent_v1close_agent
			multi_agent_v1resume_agent multi_agent_v1send_input multi_agent_v1wait_agent`,
	},

	Events: []Event{
		{Name: "PreToolUse"},
		{Name: "PostToolUse", Phase: Succeeded, output: "tool_response"},
		{Name: "PermissionRequest", Phase: Prompting},
	},
	protocol: protocol{
		before: func(r *Request, ruling Ruling) message {
			if ruling.Decision == "" && ruling.Input != nil {
				ruling.Decision = "allow" // which here only carries the rewrite, and approves nothing
			}
			return permission(r, ruling)
		},
		after: asRefusal("block"), tell: systemMessage, silent: true,
	},

	Settings: Settings{
		Project: codexFiles.In(".codex"),
		User:    func(home string) Files { return codexFiles.In(folderOr("CODEX_HOME", home, ".codex")) },
		Standby: true,
		// Codex trusts an entry as it is: a change here switches it off.
		Hook:        grouped(`{"type":"command","command":%s,"timeout":60}`, Comment, TrailingComma, ByteOrderMark),
		SystemHooks: []string{"/etc/codex/requirements.toml"},
		Server: ServerEntry{
			Key: "mcp_servers", Bridges: true, PassesEnv: "env_vars",
			// It waits only one second for a server that is not required.
			Entry:    codexServer + "startup_timeout_sec = 60\nrequired = true\n",
			Optional: codexServer + "startup_timeout_sec = 60\n",
			Earlier:  []string{codexServer},
			InSystem: []string{"/etc/codex/config.toml", "/etc/codex/managed_config.toml"},
		},
		Switch: Switch{Project: []string{".codex/config.toml"}, User: "config.toml", Keys: []string{"features", "hooks"}},
		Next: []string{
			"Start Codex here and trust the folder: until then it ignores .codex/.",
			"In Codex, open /hooks and trust every basisd hook. Until then it skips those, and its own tools are not guarded.",
			"Codex hides your variables from basisd: add those that your tools and hooks need to env_vars in config.toml.",
		},
		Distrusts: codexDistrusts,
	},
}

var codexFiles = Files{Hooks: "hooks.json", Servers: "config.toml"}

func codexDistrusts(c Connection) string {
	trusted := func(project string) bool {
		return c.Read(c.User.Servers, "projects", project, "trust_level") == "trusted"
	}
	if len(c.Projects) > 0 && !slices.ContainsFunc(c.Projects, trusted) {
		return "start codex here, and trust the folder"
	}
	files := []string{c.File}
	for _, project := range c.Projects { // in a worktree it reads the main checkout's
		files = append(files, codexFiles.In(filepath.Join(project, ".codex")).Hooks)
	}
	states, _ := c.Read(c.User.Servers, "hooks", "state").(map[string]any)
	for key, state := range states {
		file, _, before := strings.Cut(key, ":pre_tool_use:")
		if state, _ := state.(map[string]any); before && slices.Contains(files, file) &&
			state["trusted_hash"] != nil && state["enabled"] != false {
			return ""
		}
	}
	return "start codex here, open /hooks, and trust every basisd hook"
}
