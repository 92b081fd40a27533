// Package declared describes tools that need no code: a name, a schema, and either
// a command line, which each call runs with the input on stdin, or an HTTP request.
//
// A repository writes them in .basis/tools.json. An embedder fills in [Tool], and passes it to a workspace builder.
//
// This package only describes such tools. Their workings are in internal/tools/command.
package declared

import (
	"encoding/json"
	"time"

	"github.com/basisd/basisd/tool"
)

// Tool declares a command or a request as a tool. It mirrors an entry of tools.json,
// except that ${VAR} is expanded only in entries that come from a file.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // any object, if empty
	Command     []Args
	HTTP        *HTTP  // in place of Command, Dir, Env and PassEnv
	Dir         string // relative to the workspace root
	Env         map[string]string
	PassEnv     []string      // names or globs of the host's variables to pass on
	Timeout     time.Duration // two minutes, if zero
	SideEffect  tool.SideEffect
}

// HTTP is the request that each call makes. The URL after its host, and the values
// of the other fields but Method, may hold {{input.NAME}}, which is escaped for its place.
type HTTP struct {
	URL     string
	Method  string // GET, if empty
	Headers map[string]string
	Query   map[string]string // added to the URL's own
	Body    json.RawMessage   // sent as JSON, unless the Content-Type header names a form or text
}

// Args is a stretch of a command line. Its words may hold {{input.NAME}}.
type Args struct {
	If    string // a property; the words are left out when it is absent or false
	Words []string
}

// Words returns a command line that has no optional part.
func Words(words ...string) []Args { return []Args{{Words: words}} }
