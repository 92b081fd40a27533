// Package agents knows how other coding agents talk to their hooks: what their
// tools are called and what each does, how a request is laid out, and what
// answer each agent obeys.
package agents

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/basisd/basisd/tool"
)

const (
	claude = "claude"
	codex  = "codex"
	gemini = "gemini"
	cursor = "cursor"
)

// Names are the agents whose formats are known.
var Names = []string{claude, codex, gemini, cursor}

// mcpNames are what those agents call themselves as MCP clients.
var mcpNames = map[string]string{"claude-code": claude, "codex-mcp-client": codex, "gemini-cli-mcp-client": gemini, "cursor-vscode": cursor}

// OfClient returns the agent behind an MCP client's name, so that it has one name by either route. Any other name stays.
func OfClient(name string) string { return cmp.Or(mcpNames[name], name) }

// What basisd calls each kind of tool.
const (
	execute   = "execute"
	readFile  = "read_file"
	writeFile = "write_file"
	editFile  = "edit_file"
	search    = "search"
	listFiles = "list_files"
)

// native is one of an agent's own tools.
type native struct {
	like    string
	paths   []string // the keys that may name its files or, for a shell, its folder
	patches bool     // its command is a patch or, for a shell, may apply one

	renames map[string]string // its keys, by Claude Code's names for them, where the two differ
}

var (
	filePath = []string{"file_path"}
	dirPath  = []string{"dir_path", "path"}
	// Cursor does not say which it uses, so whichever is there counts.
	anyPath = []string{"file_path", "path", "target_file", "target_directory"}
)

var natives = map[string]map[string]native{
	claude: {
		"Bash":         {like: execute},
		"PowerShell":   {like: execute}, // read as bash, and opaque where that fails
		"Read":         {like: readFile, paths: filePath},
		"Write":        {like: writeFile, paths: filePath},
		"Edit":         {like: editFile, paths: filePath},
		"MultiEdit":    {like: editFile, paths: filePath},
		"NotebookEdit": {like: editFile, paths: []string{"notebook_path"}},
		"Grep":         {like: search, paths: []string{"path"}},
		"Glob":         {like: listFiles, paths: []string{"path"}},
	},
	codex: {
		"Bash":        {like: execute, paths: []string{"workdir"}, patches: true},
		"apply_patch": {like: editFile, patches: true},
	},
	gemini: {
		"run_shell_command":   {like: execute, paths: []string{"dir_path"}},
		"read_file":           {like: readFile, paths: filePath},
		"read_many_files":     {like: readFile, paths: []string{"include", "paths"}},
		"write_file":          {like: writeFile, paths: filePath},
		"replace":             {like: editFile, paths: filePath, renames: map[string]string{"replace_all": "allow_multiple"}},
		"grep_search":         {like: search, paths: dirPath, renames: map[string]string{"glob": "include_pattern"}},
		"search_file_content": {like: search, paths: dirPath},
		"glob":                {like: listFiles, paths: dirPath},
		"list_directory":      {like: listFiles, paths: dirPath},
	},
	cursor: {
		"Shell":  {like: execute, paths: []string{"working_directory", "cwd"}},
		"Read":   {like: readFile, paths: anyPath},
		"Write":  {like: writeFile, paths: anyPath},
		"Delete": {like: writeFile, paths: anyPath},
		"Grep":   {like: search, paths: anyPath},
	},
}

// Describe says what basisd would call an agent's tool, and how to tell what
// an input to it would do when the agent's current folder is dir. An MCP tool
// has no plan, and an unknown tool has neither.
func Describe(agent, toolName, dir string) (like string, plan func(tool.Input) (tool.Plan, error)) {
	if n, ok := natives[agent][toolName]; ok {
		return n.like, func(in tool.Input) (tool.Plan, error) { return n.plan(in.Fields(), dir) }
	}
	if server, name := splitMCP(agent, toolName); name != "" {
		return mcpName(server, name), nil
	}
	return "", nil
}

// ToolNames returns the name of every agent's every known tool, sorted.
func ToolNames() []string {
	var names []string
	for _, tools := range natives {
		names = slices.AppendSeq(names, maps.Keys(tools))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ToolsOf returns the names of one agent's known tools, sorted.
func ToolsOf(agent string) []string { return slices.Sorted(maps.Keys(natives[agent])) }

// Creates reports whether a tool that is like edit_file also makes files, and so is like write_file too.
func Creates(agent, toolName string) bool {
	n := natives[agent][toolName]
	return n.like == editFile && n.patches
}

// FromClaude adds to a list of patterns basisd's name for each of Claude Code's tools in it.
func FromClaude(patterns []string) []string {
	for _, pattern := range patterns {
		if n, ok := natives[claude][pattern]; ok {
			patterns = append(slices.Clip(patterns), n.like)
		}
	}
	return patterns
}

// splitMCP takes an MCP tool's name apart. For any other tool, name is empty.
func splitMCP(agent, toolName string) (server, name string) {
	if rest, ok := strings.CutPrefix(toolName, "MCP:"); ok && agent == cursor {
		return "unknown", rest // it does not say which server
	}
	if rest, ok := strings.CutPrefix(toolName, "mcp__"); ok {
		server, name, _ = strings.Cut(rest, "__")
	} else if rest, ok := strings.CutPrefix(toolName, "mcp_"); ok && agent == gemini {
		server, name, _ = strings.Cut(rest, "_")
	}
	return server, name
}

func mcpName(server, name string) string { return "mcp__" + server + "__" + name }
