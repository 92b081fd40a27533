// Package declared describes tools that are commands: a name, a schema and a
// command line, which each call runs with the input on stdin.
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

// Tool declares a command as a tool. It mirrors an entry of tools.json, except
// that ${VAR} is expanded only in entries that come from a file.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // any object, if empty
	Command     []Args
	Dir         string // relative to the workspace root
	Env         map[string]string
	PassEnv     []string      // names or globs of the host's variables to pass on
	Timeout     time.Duration // two minutes, if zero
	SideEffect  tool.SideEffect
}

// Args is a stretch of a command line. Its words may hold {{input.NAME}}.
type Args struct {
	If    string // a property; the words are left out when it is absent or false
	Words []string
}

// Words returns a command line that has no optional part.
func Words(words ...string) []Args { return []Args{{Words: words}} }
