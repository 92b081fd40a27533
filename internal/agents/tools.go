package agents

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/basisd/basisd/tool"
)

// What basisd calls each kind of tool.
const (
	execute   = "execute"
	readFile  = "read_file"
	writeFile = "write_file"
	editFile  = "edit_file"
	search    = "search"
	listFiles = "list_files"

	readResource = "resources.read" // after an MCP server's name
)

// toolset is an agent's own tools.
type toolset struct {
	tools map[string]native
	inert string // the names of those that run no command, and name no file or host

	// spellings returns the other paths that its file tools may take one for. It may be nil.
	spellings func(path string) []string

	// An MCP tool is mcp__SERVER__TOOL, or one of these.
	splitMCP     func(name string) (server, tool string) // if the name tells
	mcpSeparator string                                  // if it is only SERVER, this, and TOOL
}

// native is one of an agent's own tools.
type native struct {
	like  string
	paths []string // the keys that may name its files or, for a shell, its folder
	text  string   // the key of its shell text or patch, if that is not "command"

	reads, writes []string // for a tool like none of basisd's, the keys that may name files

	server string // for a tool that reads an MCP server's resource, the key of the server's name

	filter string   // the key of a glob that narrows its search
	urls   []string // the keys whose text holds the addresses that it fetches

	patches    bool   // its text is a patch or, for a shell, may apply one
	globs      bool   // its paths are patterns
	powershell bool   // its text is not bash
	textless   string // the key that it may have in place of any text
	unreviewed bool   // the model gets its output by a way that passes no hook
	outputOf   string // it returns what a tool of that kind printed earlier

	// guesses returns the files that it may take a path for, when there is none of that name.
	guesses func(dir, path string) ([]string, error)

	renames map[string]string // its keys, by Claude Code's names for them, where the two differ
}

var (
	filePath  = []string{"file_path"}
	plainPath = []string{"path"}
	plainURL  = []string{"url"}
)

// Tool is what is known of a tool that an agent runs itself.
type Tool struct {
	Known  bool   // it is in the agent's table, or is an MCP server's
	Like   string // what basisd would call it
	Server string // an MCP tool's server, if that is certain

	Plan       func(tool.Input) (tool.Plan, error) // what an input would do; nil if nothing
	Rewrite    func(input json.RawMessage) error   // why the agent would not run that input in place of the call's
	Unreviewed bool                                // the model gets its output without any hook seeing it
}

// Use is a call to one of an agent's tools.
type Use struct {
	Tool  string
	Input json.RawMessage
	Dir   string // the agent's current folder

	// Servers returns the names of the agent's MCP servers, for an agent whose tools' names do not tell them. It may be nil.
	Servers func() []string
}

// Describe says what a call is. A tool that we have never heard of is judged by the look of its input.
func (a *Agent) Describe(u Use) Tool {
	t := Tool{Known: true, Rewrite: func(input json.RawMessage) error { return a.rewriteError(u.Input, input) }}
	if key := a.tools[u.Tool].server; key != "" {
		t.Server = objectOf(u.Input).Text(key)
		t.Like, t.Plan = mcpName(cmp.Or(strings.TrimSpace(t.Server), "unknown"), readResource), planResource
		return t
	}
	if n, ok := a.tools[u.Tool]; ok {
		t.Like, t.Unreviewed = n.like, n.unreviewed
		t.Plan = func(in tool.Input) (tool.Plan, error) { return a.plan(n, in.Fields(), u.Dir) }
		return t
	}
	if a.Knows(u.Tool) {
		return t
	}
	server, name, certain := a.mcpTool(u)
	g := guess{agent: a, dir: u.Dir, name: u.Tool}
	if name == "" {
		t.Known, t.Like, t.Plan = false, g.like(u.Input), g.plan
		return t
	}
	g.name, g.remote = name, true
	if t.Like, t.Plan = mcpName(server, name), g.plan; name == readResource { // as the log has a read
		t.Plan = planResource
	}
	if certain {
		t.Server = server
	}
	return t
}

// mcpTool takes an MCP tool's name apart. For any other tool, name is empty.
func (a *Agent) mcpTool(u Use) (server, name string, certain bool) {
	if rest, ok := strings.CutPrefix(u.Tool, "mcp__"); ok {
		server, name, _ = strings.Cut(rest, "__")
		// More underscores could be the rest of another server's name, unless they are a bridged tool's.
		return server, name, strings.HasPrefix(name, "mcp__") || !strings.Contains("_"+name, "__")
	}
	if a.splitMCP != nil {
		server, name = a.splitMCP(u.Tool)
		return server, name, false
	}
	if a.mcpSeparator == "" || u.Servers == nil || !strings.Contains(u.Tool, a.mcpSeparator) {
		return "", "", false
	}
	for _, candidate := range slices.Compact(slices.Sorted(slices.Values(u.Servers()))) { // so the longest that fits comes last
		if rest, ok := strings.CutPrefix(u.Tool, candidate+a.mcpSeparator); ok {
			server, name, certain = candidate, rest, name == ""
		}
	}
	return server, name, certain
}

func mcpName(server, name string) string { return "mcp__" + server + "__" + name }

// Knows reports whether one of the agent's own tools is in its table.
func (a *Agent) Knows(name string) bool {
	_, acts := a.tools[name]
	return acts || slices.Contains(strings.Fields(a.inert), name)
}

// Tools returns the names of the agent's tools that run commands or name files or hosts, sorted.
func (a *Agent) Tools() []string { return slices.Sorted(maps.Keys(a.tools)) }

// ToolNames returns the name of every agent's every known tool, sorted.
func ToolNames() []string {
	var names []string
	for _, a := range All {
		names = slices.Concat(names, a.Tools(), strings.Fields(a.inert))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Like returns basisd's name for a tool that some agent calls so, in capitals or not, or else "".
func Like(name string) string {
	for _, a := range All {
		for _, own := range a.Tools() {
			if strings.EqualFold(own, name) && a.tools[own].like != "" {
				return a.tools[own].like
			}
		}
	}
	return ""
}

// AlsoLike returns a second name of basisd's that covers an agent's tool, before it runs or after, or else "".
func AlsoLike(agent, name string, after bool) string {
	a := Find(agent)
	switch {
	case a == nil:
	case a.tools[name].like == editFile && a.tools[name].patches: // a patch also makes files
		return writeFile
	case after:
		return a.tools[name].outputOf
	}
	return ""
}

// FromClaude adds to a list of patterns basisd's name for each of Claude Code's tools in it.
func FromClaude(patterns []string) []string {
	for _, pattern := range patterns {
		if like := claude.tools[pattern].like; like != "" {
			patterns = append(slices.Clip(patterns), like)
		}
	}
	return patterns
}
