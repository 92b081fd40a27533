package host

import "time"

// MCPServer declares an MCP server whose tools a workspace offers as
// mcp__NAME__TOOL. It mirrors an entry of .mcp.json, except that ${VAR} is not expanded.
type MCPServer struct {
	Name string

	Command []string // a server on stdio: the program and its arguments
	Dir     string   // relative to the workspace root
	Env     map[string]string
	PassEnv []string // names or globs of the host's variables to pass on

	URL       string // in place of Command
	Headers   map[string]string
	Transport string // "http" or "sse"; if empty, both are tried

	Timeout time.Duration // for each call; ten minutes, if zero
}
