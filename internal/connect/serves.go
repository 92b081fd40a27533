package connect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/folders"
)

// folderVariables decide where basisd finds the user's hooks, consent and log.
var folderVariables = []string{"BASIS_CONFIG_DIR", "BASIS_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}

// Serves reports whether the agent's MCP server of that name is `basisd mcp` for
// the workspace at root, with its policy intact, so that a hook can leave the call
// to it. Every file that defines the name must say so, and one at least must.
// When in doubt the answer is no, which costs only that a call is judged twice.
func Serves(agentName, root, server string) bool {
	a, known := find(agentName)
	user, err := a.userFiles()
	if !known || err != nil {
		return false
	}
	// The agent may have been started below the root, and the agents differ in which
	// folders above they read. Any of those can spoil the name; none can vouch for it.
	start := root
	if dir, err := folders.Canonical("."); err == nil && strings.HasPrefix(dir, root+"/") {
		start = dir
	}
	vouching := append([]string{a.projectFiles(root).servers, user.servers}, a.systemFiles...)
	paths := slices.Clone(vouching)
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if path := a.projectFiles(dir).servers; !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	found := false
	for i, path := range paths {
		entries, err := definitions(path, server, root, start)
		if err != nil || slices.ContainsFunc(entries, func(entry any) bool { return !a.isPlain(entry, root) }) {
			return false
		}
		found = found || len(entries) > 0 && i < len(vouching)
	}
	return found
}

// definitions returns what one settings file says about a server. Claude Code's has a part for each project.
func definitions(path, server string, projects ...string) ([]any, error) {
	text, exists, err := read(path)
	if !exists || err != nil {
		return nil, err
	}
	settings, err := decode(path, []byte(text))
	entries := []any{dig(settings, serversKey(path), server)}
	for _, project := range projects {
		entries = append(entries, dig(settings, "projects", project, "mcpServers", server))
	}
	return slices.DeleteFunc(entries, func(entry any) bool { return entry == nil }), err
}

// harmless are the keys of a server's entry that change neither what starts nor where.
var harmless = []string{
	"description", "timeout", "trust", "includeTools", "excludeTools", "enabled", "required", "enabled_tools", "disabled_tools",
	"startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "default_tools_approval_mode", "tools", "env_vars",
}

func (a agent) isPlain(entry any, root string) bool {
	fields, _ := entry.(map[string]any)
	for key, value := range fields {
		switch {
		case key == "command", key == "args", slices.Contains(harmless, key):
		case key == "type" && value == "stdio":
		case key == "cwd" && a.isRoot(value, root):
		case key == "env" && keepsPolicy(value):
		default:
			return false
		}
	}
	if a.name == "codex" { // it clears the environment, so a variable that is not passed on moves a folder too
		passed, _ := fields["env_vars"].([]any)
		for _, name := range folderVariables {
			if os.Getenv(name) != "" && !slices.Contains(passed, any(name)) {
				return false
			}
		}
	}
	args, _ := fields["args"].([]any)
	return isThisProgram(fields["command"]) && a.arePlain(args, root)
}

func (a agent) arePlain(args []any, root string) bool {
	if len(args) == 0 || args[0] != "mcp" {
		return false
	}
	for i := 1; i < len(args); i++ {
		switch args[i] {
		case "--no-bridge", "--builtins", "--no-shell", "--read-only":
		case "-C", "--dir":
			if i++; i == len(args) || !a.isRoot(args[i], root) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (a agent) isRoot(value any, root string) bool {
	path, _ := value.(string)
	return a.name == "cursor" && path == cursorWorkspace || isSameFile(path, root)
}

func isThisProgram(command any) bool {
	path, _ := command.(string)
	self, _ := os.Executable()
	return path == "basisd" || isSameFile(path, self)
}

// isSameFile takes only a path that the agent will neither resolve nor expand.
func isSameFile(path, other string) bool {
	if !filepath.IsAbs(path) || strings.Contains(path, "$") {
		return false
	}
	one, err := os.Stat(path)
	two, otherErr := os.Stat(other)
	return err == nil && otherErr == nil && os.SameFile(one, two)
}

// keepsPolicy reports whether a server's own variables leave alone which basisd runs, and what it reads.
func keepsPolicy(env any) bool {
	variables, ok := env.(map[string]any)
	for name := range variables {
		prefix, _, _ := strings.Cut(name, "_")
		if slices.Contains([]string{"BASIS", "XDG", "HOME", "PATH", "LD", "DYLD"}, prefix) || strings.Contains(name, "=") {
			return false
		}
	}
	return ok
}
