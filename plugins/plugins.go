// Package plugins describes plugins: programs that serve tools through
// hashicorp/go-plugin, and that are restarted when they crash.
//
// Authors want package sdk. A repository lists its plugins in .basis/plugins.json.
// An embedder fills in [Plugin], and passes it to a workspace builder.
//
// This package only describes plugins. The workings of basisd's side are in internal/tools/pluginhost.
package plugins

import (
	"encoding/json"
	"time"
)

// Plugin declares a plugin. It mirrors an entry of plugins.json, except that
// ${VAR} is expanded only in entries that come from a file.
type Plugin struct {
	Name    string
	Command []string
	Dir     string // relative to the workspace root
	Env     map[string]string
	PassEnv []string        // names or globs of the host's variables to pass on
	Config  json.RawMessage // handed to the plugin as it is
	Timeout time.Duration   // for each call; two minutes, if zero

	// SHA256 pins the program, by "os/arch" or by [AnyPlatform]. It is checked at every start.
	SHA256 map[string]string

	// In a package, these two say how `basisd packages` gets the program. Anywhere else they are ignored.
	Platforms map[string]Download // by "os/arch" or by [AnyPlatform]
	Build     []string            // a command, for a platform that has no download
}

// Download is a plugin's program for one platform.
type Download struct {
	URL    string
	SHA256 string
}

// AnyPlatform is the key of a checksum or a download that holds wherever no other does.
const AnyPlatform = "*"
