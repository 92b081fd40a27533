// Package bridge makes tools of other MCP servers' tools, so that they take
// the same governed path as any other. Schemas and content pass through as raw JSON.
package bridge

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/keeper"
	"github.com/basisd/basisd/internal/tools/oauth"
)

const defaultTimeout = 10 * time.Minute

// Server declares an MCP server. Package host documents the fields.
type Server struct {
	Name      string
	Command   []string
	Dir       string
	Env       map[string]string
	PassEnv   []string
	URL       string
	Headers   map[string]string
	Transport string
	Timeout   time.Duration
	OAuth     oauth.Settings `json:",omitzero"`
}

// Check binds a declaration to a workspace, and says what is wrong with it.
func Check(site launch.Site, s Server, origin conf.Origin) (*Client, conf.Faults) {
	var faults conf.Faults
	if s.Name == "" {
		faults.Add("", "a server needs a name")
	}
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	program := launch.Program{
		Kind: launch.Server, Name: s.Name, Origin: origin,
		Argv: s.Command, Dir: s.Dir, Env: s.Env, PassEnv: s.PassEnv, URL: s.URL, Headers: s.Headers, Terms: oauthTerms(s),
	}
	site.Check(program, &faults)
	c := &Client{site: site, server: s, prefix: prefixOf(s.Name)}
	c.skipped = c.IsBasisd()
	c.authorizer = newAuthorizer()
	c.Service = keeper.NewService(site, program, c.connect)
	return c, faults
}

// Client keeps one server connected for one workspace.
type Client struct {
	*keeper.Service[*connection]
	membership
	pinning
	site    launch.Site
	server  Server
	prefix  string
	skipped bool

	authorizer *authorizer

	// What only an entry in a file can have.
	choice     choice
	fault      error // why it cannot be used
	envFile    bool
	oauthFault error // which only a login minds
}

// Digest identifies the declaration, wherever it was written.
func (c *Client) Digest() string { return launch.Digest(c.server, c.choice, fmt.Sprint(c.fault)) }

// Prefix is how the names of the server's tools begin.
func (c *Client) Prefix() string { return c.prefix }

// Skipped reports whether the entry only holds its name: it is disabled, or it is basisd itself.
func (c *Client) Skipped() bool { return c.skipped }

// isOurselves recognises the entry that tells an agent about basisd. One that
// hides behind a wrapper or a URL gives itself away in the handshake instead.
func isOurselves(command []string) bool {
	if len(command) < 2 || !slices.Contains(command[1:], "mcp") {
		return false
	}
	elsewhere := slices.ContainsFunc(command, func(word string) bool {
		return strings.HasPrefix(word, "-C") || strings.HasPrefix(word, "--dir")
	})
	return !elsewhere && filepath.Base(command[0]) == "basisd"
}

// chainVariable lists the workspaces whose bridges have led to a process.
const chainVariable = "BASIS_BRIDGED_FOR"

// Signature is the experimental capability by which a workspace's own server tells its bridge to leave it out.
func Signature(root string) map[string]any {
	return map[string]any{"basisd": map[string]any{"workspace": identityOf(root)}}
}

// identityOf names a workspace to other basisd processes, without giving its path away.
func identityOf(root string) string {
	machine, _ := os.Hostname()
	return launch.Digest(machine, root)[:16]
}

// Nested reports whether this process was started by the workspace's own bridge, so that bridging again would never end.
func Nested(root string) bool {
	chain := os.Getenv(chainVariable)
	return chain != "" && strings.Contains(chain, identityOf(root))
}
