package host

import (
	"time"

	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/oauth"
)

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

	OAuth MCPOAuth
}

// MCPOAuth chooses among the logins that `basisd servers login` has stored in the
// data folder. A server at a URL uses the one that was made for that URL and this ClientID.
type MCPOAuth struct {
	ClientID     string // empty for a login whose entry named none
	ClientSecret string // for refreshes; if empty, the one that the login was made with
}

func (s MCPServer) server() bridge.Server {
	return bridge.Server{
		Name: s.Name, Command: s.Command, Dir: s.Dir, Env: s.Env, PassEnv: s.PassEnv,
		URL: s.URL, Headers: s.Headers, Transport: s.Transport, Timeout: s.Timeout,
		OAuth: oauth.Settings{ClientID: s.OAuth.ClientID, ClientSecret: s.OAuth.ClientSecret},
	}
}
