package agents

import (
	"cmp"
	"os"
	"path/filepath"
)

// Settings is where an agent keeps its settings, and how basisd is spelt in them.
type Settings struct {
	Project Files                   // from a project's root
	User    func(home string) Files // for every project
	AtTop   bool                    // the project is the whole checkout, whichever folder of it is the workspace

	SystemHooks []string // the files in which an organisation can put a hook

	// A project's settings are not always read: git can take them away, and some agents read them only when
	// started at the root. Local or Standby then gives this machine a second hook, which holds in both cases.
	RootOnly bool
	Local    string // a file of hooks, from the main checkout's top, that it reads anywhere in the repository
	Standby  bool   // the user's settings get a hook, which acts only in connected repositories

	Hook   HookEntry
	Script string // in place of Hook, for an agent that loads code: the whole of the hooks file
	Server ServerEntry
	Switch Switch

	// Next is what the user has to do after connecting.
	Next []string
	// Distrusts says what the user has yet to agree to before the agent runs the hook in a file. It may be nil.
	Distrusts func(c Connection) string
}

// Files are the settings files of one scope. They may be the same file.
type Files struct{ Hooks, Servers string }

// In returns the files as they are found from dir.
func (f Files) In(dir string) Files {
	return Files{filepath.Join(dir, f.Hooks), filepath.Join(dir, f.Servers)}
}

// folderOr returns the folder that a variable names, or else the usual one.
func folderOr(variable string, usual ...string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(usual...))
}

// HookEntry is how a hook is listed under an event.
type HookEntry struct {
	JSON      string // with %s for the command line
	Command   string // the key of that line
	Timeout   string // the key of its deadline, after which most agents let the call run
	FailsShut string // the key that makes a failure of the hook block the call, if there is one
	Grouped   bool   // entries stand in groups, each with a matcher
	Versioned bool   // the file has "version": 1

	// Rejects is what makes the agent ignore the whole file, or refuse to start.
	Rejects []Syntax

	// Where basisd is not installed the line prints one of these, for an agent that needs more than an exit code.
	Refusal, Leave string
}

// Syntax is something beyond plain JSON that people's files have.
type Syntax string

// The kinds of it.
const (
	Comment       Syntax = "a comment"
	TrailingComma Syntax = "a trailing comma"
	ByteOrderMark Syntax = "a byte-order mark"
)

// grouped is the entry that Claude Code brought in, and others took over.
func grouped(json string, rejects ...Syntax) HookEntry {
	return HookEntry{JSON: json, Command: "command", Timeout: "timeout", Grouped: true, Rejects: rejects}
}

// ServerEntry is how basisd's MCP server is listed.
type ServerEntry struct {
	Key string // of the object that holds the servers

	// Entry is JSON, or a TOML table for such a file. Optional, if set, takes its place where basisd need not
	// be installed. Earlier are what earlier releases wrote, which are still known as ours.
	Entry, Optional string
	Earlier         []string

	Bridges   bool   // it offers the servers of .mcp.json, which the agent does not read itself
	Root      string // what the agent replaces with the project's folder
	PassesEnv string // the key that lists the variables to pass on, for an agent that clears the rest

	// Further files that can define a server.
	InProject, InUserFolder, InSystem []string
}

// Leaves reports whether the entry leaves a file's servers to the agent.
func (e ServerEntry) Leaves(file string) bool {
	return !e.Bridges && filepath.Base(file) == SharedServers
}

// SharedServers is the file of MCP servers that some agents read themselves.
const SharedServers = ".mcp.json"

// NoBridgeVariable narrows `basisd mcp --no-bridge` to SharedServers, if that is its value. Entries are committed, so it is made for
// teammates with an earlier release: that would refuse a new flag, and would judge each call twice if the name began with BASIS_.
const NoBridgeVariable = "BASISD_NO_BRIDGE"

// The usual entries: for an agent that reads .mcp.json itself, as it is and as it was, and for one that does not.
const (
	plainServer    = `{"command":"basisd","args":["mcp","--no-bridge"],"env":{"` + NoBridgeVariable + `":"` + SharedServers + `"}}`
	noBridgeServer = `{"command":"basisd","args":["mcp","--no-bridge"]}`
	bridgingServer = `{"command":"basisd","args":["mcp"]}`
)

// Switch is a setting that stops an agent from running hooks.
type Switch struct {
	Project []string // the files that can have it, the strongest first
	User    string   // the user's, from the folder of their hooks file
	Keys    []string
	Off     bool     // the value that does it
	List    []string // the keys of a list of hooks to skip, if there is one
}

// Connection is a hook in one of an agent's files, as Settings.Distrusts is asked about it.
type Connection struct {
	File     string
	User     Files
	Projects []string // the root, its checkout's top, and the main checkout's; none if the file is the user's

	// Read returns the value at some keys of a settings file, or nil.
	Read func(file string, keys ...string) any
}
