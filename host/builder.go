// Package host opens workspaces and governs their calls.
//
// A [Workspace] is a directory with its tools: those that it declares in
// .basis/, its plugins' and MCP servers', the built-in ones, and any that the embedder supplies. Every call goes
// through [Workspace.Call], where it is validated, judged by the hooks,
// recorded and run. Many workspaces can share one [Runtime] without reaching each other's tools.
// Given a provider, a workspace also runs agents: see [Workspace.Prepare].
package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/command"
	"github.com/basisd/basisd/internal/tools/kinds"
	"github.com/basisd/basisd/internal/tools/pluginhost"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/roster"
	"github.com/basisd/basisd/tool"
)

// Open opens the workspace at path on a runtime of its own.
func Open(ctx context.Context, path string) (*Workspace, error) {
	return NewWorkspaceBuilder(path).Open(ctx)
}

// WorkspaceBuilder says how a workspace is opened. It is a value: each With
// method returns a changed copy, so one builder can be finished in several ways.
type WorkspaceBuilder struct {
	path          string
	worktree      string
	shared        *Runtime
	private       RuntimeBuilder
	native        ownedTools
	supplied      []suppliedEntry
	suppliedHooks []hooks.Hook
	roster        roster.Roster
	approver      Approver
	gate          Gate
	hookMemory    string
	drafts        []draft
	noDiscovery   bool
	noMCP         bool
	noRootMCP     bool
	codes         bool
	hooksOnly     bool
	noShell       bool
	readOnly      bool
	lazy          bool
	strict        bool

	model        model.Selector
	resolved     *model.Info
	config       *model.Config
	compaction   agent.Compaction
	system       SystemPrompt
	context      Lookup
	contextNames []string
	skills       Lookup
	templates    Lookup
	memory       Lookup
	wantsMemory  bool
	freshOnly    bool
	bundle       string
	noRoles      bool
	copy         *PrivateCopy
}

// Format shows nothing but the path, under any verb: a builder can hold credentials.
func (b WorkspaceBuilder) Format(f fmt.State, _ rune) {
	fmt.Fprintf(f, "host.WorkspaceBuilder(%q)", b.path)
}

// NewWorkspaceBuilder returns a builder for the directory at path.
func NewWorkspaceBuilder(path string) WorkspaceBuilder { return WorkspaceBuilder{path: path} }

// WithRuntime opens the workspace on a runtime that others share. Open refuses a nil one.
func (b WorkspaceBuilder) WithRuntime(r *Runtime) WorkspaceBuilder {
	b.shared, b.private = cmp.Or(r, &Runtime{}), RuntimeBuilder{} // nil here would mean a default runtime, with no guards
	return b
}

// WithRuntimeBuilder opens the workspace on a runtime of its own, which closes with it.
func (b WorkspaceBuilder) WithRuntimeBuilder(recipe RuntimeBuilder) WorkspaceBuilder {
	b.shared, b.private = nil, recipe
	return b
}

// WithTool adds a tool in the host's own process, for this open alone. If it
// is an io.Closer, it is closed with the last open workspace that has it from this call; a failed Open does not close it.
func (b WorkspaceBuilder) WithTool(t tool.Tool) WorkspaceBuilder {
	b.native = appended(b.native, &ownedTool{tool: t})
	return b
}

// WithTools adds declared tools. The first entry with a name has it, and these come before any file.
func (b WorkspaceBuilder) WithTools(tools ...declared.Tool) WorkspaceBuilder {
	return supply(b, kinds.Declared, command.Check, tools)
}

// WithPlugins adds plugins. The first entry with a name has it, and these come before any file.
func (b WorkspaceBuilder) WithPlugins(list ...plugins.Plugin) WorkspaceBuilder {
	return supply(b, kinds.Plugin, pluginhost.Check, list)
}

// WithHooks adds hooks. They are asked before those in files.
func (b WorkspaceBuilder) WithHooks(list ...hooks.Hook) WorkspaceBuilder {
	b.suppliedHooks = appended(b.suppliedHooks, deepCopy(list)...)
	return b
}

// WithMCP adds MCP servers. They come before those in files, and end with the workspace.
func (b WorkspaceBuilder) WithMCP(servers ...MCPServer) WorkspaceBuilder {
	check := func(site launch.Site, s MCPServer, origin conf.Origin) (*bridge.Client, conf.Faults) {
		return bridge.Check(site, s.server(), origin)
	}
	return supply(b, kinds.MCP, check, servers)
}

// WithoutMCPFiles reads no file of MCP servers: not the repository's, the global one, or a package's.
func (b WorkspaceBuilder) WithoutMCPFiles() WorkspaceBuilder {
	b.noMCP = true
	return b
}

// WithoutRootMCPFile leaves out the servers of .mcp.json, and any others of the same names, for an agent that connects to those itself.
func (b WorkspaceBuilder) WithoutRootMCPFile() WorkspaceBuilder {
	b.noRootMCP = true
	return b
}

// WithHooksOnly reads no file of tools, plugins or servers, for a workspace that only judges an agent's own calls.
func (b WorkspaceBuilder) WithHooksOnly() WorkspaceBuilder {
	b.hooksOnly = true
	return b
}

// WithLastingHooks keeps the repository's hooks in force when git takes their file away. The last good file is
// remembered in dataDir, and applies while the file is missing or empty, in the repository's worktrees too.
// A .basis/ with no file of hooks also gets those of the nearest one around it.
func (b WorkspaceBuilder) WithLastingHooks(dataDir string) WorkspaceBuilder {
	b.hookMemory = dataDir
	return b
}

// WithApprovalCodes puts a code in the denial of a call that nobody can be asked about. Once a person has answered
// that with `basisd approve`, on the same data folder, the same call passes once. No call may then give such an answer.
func (b WorkspaceBuilder) WithApprovalCodes() WorkspaceBuilder {
	b.codes = true
	return b
}

// WithShell grants or denies the execute tool, and nothing else. It is granted by default.
func (b WorkspaceBuilder) WithShell(granted bool) WorkspaceBuilder {
	b.noShell = !granted
	return b
}

// WithReadOnly offers only the built-in tools that change nothing, and starts no plugin or server.
func (b WorkspaceBuilder) WithReadOnly() WorkspaceBuilder {
	b.readOnly = true
	return b
}

// WithToolRoster sets which tools are offered. The others cannot be called.
func (b WorkspaceBuilder) WithToolRoster(r roster.Roster) WorkspaceBuilder {
	b.roster = r
	return b
}

// WithApprover sets who answers when a hook asks. With nobody, the call is denied.
func (b WorkspaceBuilder) WithApprover(a Approver) WorkspaceBuilder {
	b.approver = a
	return b
}

// WithGate sets who consents to the programs that the repository names. With nobody, they all may start.
func (b WorkspaceBuilder) WithGate(g Gate) WorkspaceBuilder {
	b.gate = g
	return b
}

// WithoutDiscovery reads no file of the repository's or the user's. What is
// supplied still applies, and so do the system's hooks. It cannot be undone,
// and Open refuses it on a shared runtime.
func (b WorkspaceBuilder) WithoutDiscovery() WorkspaceBuilder {
	b.noDiscovery = true
	return b
}

// WithLazyStart starts each plugin and server when a call or a listing first needs it, not in Open. It replaces a WithStrictStart.
func (b WorkspaceBuilder) WithLazyStart() WorkspaceBuilder {
	b.lazy, b.strict = true, false
	return b
}

// WithStrictStart has Open wait for every plugin and server, for as long as its context allows, and
// fail with a [*StartError] for each that does not start. It replaces a WithLazyStart.
func (b WorkspaceBuilder) WithStrictStart() WorkspaceBuilder {
	b.lazy, b.strict = false, true
	return b
}

// suppliedEntry is an entry of some kind that the embedder gives in place of a file.
type suppliedEntry struct {
	kind  string
	check func(launch.Site) (kinds.Entry, conf.Faults)
}

func supply[D any, E kinds.Entry](
	b WorkspaceBuilder, kind string, check func(launch.Site, D, conf.Origin) (E, conf.Faults), all []D,
) WorkspaceBuilder {
	b.supplied = slices.Clip(b.supplied)
	for _, d := range deepCopy(all) {
		checked := func(site launch.Site) (kinds.Entry, conf.Faults) { return check(site, d, conf.Origin{}) }
		b.supplied = append(b.supplied, suppliedEntry{kind, checked})
	}
	return b
}
