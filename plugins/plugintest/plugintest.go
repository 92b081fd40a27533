// Package plugintest tests a plugin the way basisd runs it: as a real process,
// behind the same handshake, validation and limits.
//
//	func TestMain(m *testing.M) { plugintest.Main(m, main) }
//
//	func TestGreet(t *testing.T) {
//		p := plugintest.Start(t, plugins.Plugin{})
//		if got := p.Call("greet", `{"name": "world"}`).Text(); got != "Hello, world!" {
//			t.Errorf("got %q", got)
//		}
//	}
package plugintest

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/proto"
	"github.com/basisd/basisd/tool"
	"github.com/hashicorp/go-hclog"
)

// Main runs the tests or, when Start has started the test binary as the plugin, the plugin's main.
func Main(m *testing.M, main func()) {
	if os.Getenv(proto.CookieKey) == proto.CookieValue {
		main()
		os.Exit(0)
	}
	m.Run()
}

// Plugin is a running plugin under test.
type Plugin struct {
	// Workspace holds the plugin's tools and the built-in ones, in an empty temporary
	// folder. Use it to put files there, and for calls with progress or cancellation.
	Workspace *host.Workspace

	t testing.TB
}

// Start starts a plugin, fails the test if it offers no tools, and stops it
// when the test ends. With no Command, the plugin is the test binary: see [Main].
// A Command may be in any language; give its paths in full.
func Start(t testing.TB, p plugins.Plugin) *Plugin {
	t.Helper()
	p.Name = cmp.Or(p.Name, "plugin")
	if len(p.Command) == 0 {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		p.Command = []string{self}
	}
	runtime := host.NewRuntimeBuilder().
		WithDataDir(t.TempDir()).
		WithLogger(hclog.New(&hclog.LoggerOptions{Output: t.Output(), Level: hclog.Info, DisableTime: true}))
	w, err := host.NewWorkspaceBuilder(t.TempDir()).WithRuntimeBuilder(runtime).WithoutDiscovery().WithPlugins(p).Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	provided := func(info host.ToolInfo) bool { return info.Source == "plugin:"+p.Name } // the built-in tools are there too
	if !slices.ContainsFunc(w.Tools(t.Context()), provided) {
		t.Fatalf("plugin %q offers no tools; if it failed to start, the log above says why", p.Name)
	}
	return &Plugin{w, t}
}

// Call calls a tool with JSON text, or with a value that encodes to an object.
// Invalid input gives a result marked IsError, as it does to a model; an unknown tool fails the test.
func (p *Plugin) Call(name string, input any) tool.Result {
	p.t.Helper()
	raw, err := json.Marshal(input)
	if text, ok := input.(string); ok {
		raw = []byte(text)
	} else if err != nil {
		p.t.Fatal(err)
	}
	result, err := p.Workspace.Call(p.t.Context(), host.Request{Tool: name, Input: raw, Agent: "plugintest"})
	if _, invalid := errors.AsType[*tool.InputError](err); invalid {
		return tool.Errorf("%v", err)
	} else if err != nil {
		p.t.Fatal(err)
	}
	return result
}
