// Package kinds lists the ways in which a file can declare tools.
//
// A new kind is a package beside this one, whose Read gives entries, and one line in [All]. The host then
// reads its files, asks for consent, holds it to a private copy's limits, and governs its tools' calls.
package kinds

import (
	"context"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/command"
	"github.com/basisd/basisd/internal/tools/pluginhost"
	"github.com/basisd/basisd/tool"
)

// All is every kind, in the order in which they claim names.
var All = []Kind{
	{Name: Declared, File: "tools", Read: reader(command.Read)},
	{Name: Plugin, File: "plugins", Read: reader(pluginhost.Read)},
	{Name: MCP, File: "mcp", InRoot: ".mcp.json", Read: reader(bridge.Read)},
}

// The kinds that an embedder can also supply.
const (
	Declared = "declared"
	Plugin   = "plugin"
	MCP      = "mcp"
)

// Kind is one way to declare tools.
type Kind struct {
	Name   string // starts its tools' Source
	File   string // in .basis/ and in the global folder, without its extension
	InRoot string // a file at the repository's root, which comes before the one in .basis/

	// Read starts nothing, and leaves what is wrong in the file's Problems.
	Read func(launch.Site, *conf.File) []Entry
}

// Entry is one item of a file. It is also a [tool.Tool] or a [Provider].
type Entry interface {
	Program() launch.Program // what it would start, or contact
	Digest() string          // changes with its declaration
	Warnings() []error       // what would fail or surprise, as far as can be seen without running it; some may be nil
}

// Provider is a long-lived program that says which tools it has, each time it comes up.
type Provider interface {
	Entry
	Start(ctx context.Context, offer func([]tool.Tool) error) error
	Err() error // why it is not running
	Retry()
	Close()
}

func reader[T Entry](read func(launch.Site, *conf.File) []T) func(launch.Site, *conf.File) []Entry {
	return func(site launch.Site, f *conf.File) (entries []Entry) {
		for _, e := range read(site, f) {
			entries = append(entries, e)
		}
		return entries
	}
}
