package agents

// settingsVariables move the folder of each agent's own settings.
var settingsVariables = map[string]string{
	"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME", "gemini": "GEMINI_CLI_HOME",
	"opencode": "XDG_CONFIG_HOME", "pi": "PI_CODING_AGENT_DIR", "qwen": "QWEN_HOME",
}

// SettingsVariable names the variable that moves the user's settings for the agent, or is "".
func (a *Agent) SettingsVariable() string { return settingsVariables[a.Name] }
