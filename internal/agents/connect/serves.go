package connect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
)

// folderVariables decide where basisd finds the user's hooks, consent and log.
var folderVariables = []string{"BASIS_CONFIG_DIR", "BASIS_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}

// Serves reports whether the agent's MCP server of that name is `basisd mcp` for the
// workspace, with its policy intact, so that a hook can leave the call to it. Every file
// that defines the name must say so, and one at least must. start is where the agent started.
// When in doubt the answer is no, which costs only that a call is judged twice.
func (p Project) Serves(server, start string) bool {
	found := false
	for path, vouches := range p.serverFiles(start) {
		lists, err := p.serversIn(path, start)
		if err != nil {
			return false
		}
		for _, servers := range lists {
			if servers[server] != nil && !p.isPlain(servers[server]) {
				return false
			}
			found = found || servers[server] != nil && vouches
		}
	}
	return found
}

// Servers returns the names of the MCP servers that the agent may have.
func (p Project) Servers(start string) (names []string) {
	for path := range p.serverFiles(start) {
		lists, _ := p.serversIn(path, start)
		for _, servers := range lists {
			names = slices.AppendSeq(names, maps.Keys(servers))
		}
	}
	return names
}

// serverFiles returns the files that may define a server, and whether the agent is sure to read each.
// The agents differ in which folders above their start they read, so those can spoil a name but not vouch for it.
func (p Project) serverFiles(start string) map[string]bool {
	entry, files := p.Settings.Server, map[string]bool{}
	if !folders.Holds(p.root, start) {
		start = p.root
	}
	for dir := range (repo.Checkout{}).Upward(start) {
		for _, name := range append([]string{p.Settings.Project.Servers}, entry.InProject...) {
			files[filepath.Join(dir, name)] = dir == p.root || dir == p.dir()
		}
	}
	for _, name := range append([]string{filepath.Base(p.user.Servers)}, entry.InUserFolder...) {
		files[filepath.Join(filepath.Dir(p.user.Servers), name)] = true
	}
	for _, path := range entry.InSystem {
		files[path] = true
	}
	return files
}

// serversIn returns one settings file's lists of servers. Claude Code's has one for each project.
func (p Project) serversIn(path, start string) (lists []map[string]any, _ error) {
	text, exists, err := read(path)
	if !exists || err != nil {
		return nil, err
	}
	settings, err := decode(path, []byte(text))
	for _, scope := range []any{settings, dig(settings, "projects", p.root), dig(settings, "projects", start)} {
		servers, _ := dig(scope, p.Settings.Server.Key).(map[string]any)
		lists = append(lists, servers)
	}
	return lists, err
}

// harmless are the keys of a server's entry that change neither what starts nor where.
var harmless = []string{
	"description", "timeout", "trust", "includeTools", "excludeTools", "enabled", "required", "enabled_tools", "disabled_tools",
	"startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "default_tools_approval_mode", "tools", "env_vars",
	"exposure", "toolExposure",
}

func (p Project) isPlain(entry any) bool {
	fields, _ := entry.(map[string]any)
	for key, value := range fields {
		switch {
		case key == "command", key == "args", slices.Contains(harmless, key):
		case key == "type" && (value == "stdio" || value == "local"):
		case key == "cwd" && p.isRoot(value):
		case (key == "env" || key == "environment") && keepsPolicy(value):
		default:
			return false
		}
	}
	if key := p.Settings.Server.PassesEnv; key != "" { // it clears the environment, so a variable that is not passed on moves a folder too
		passed, _ := fields[key].([]any)
		for _, name := range folderVariables {
			if os.Getenv(name) != "" && !slices.Contains(passed, any(name)) {
				return false
			}
		}
	}
	command, args := commandOf(entry)
	return isThisProgram(command) && p.arePlain(args)
}

func (p Project) arePlain(args []any) bool {
	if len(args) == 0 || args[0] != "mcp" {
		return false
	}
	for i := 1; i < len(args); i++ {
		switch args[i] {
		case "--no-bridge", "--builtins", "--no-shell", "--read-only":
		case "-C", "--dir":
			if i++; i == len(args) || !p.isRoot(args[i]) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (p Project) isRoot(value any) bool {
	path, _ := value.(string)
	return path != "" && path == p.Settings.Server.Root || isSameFile(path, p.root)
}

func isThisProgram(path string) bool {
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
