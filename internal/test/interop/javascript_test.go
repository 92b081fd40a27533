//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/plugintest"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/client/transport"
)

// prime is 2^89 - 1, which would keep the plugin busy for days.
const prime = `{"n": 618970019642690137449562111}`

// installExample follows the manual, but that the packages pinned here stand in for a download. It returns the plugin's program.
func installExample(t *testing.T) string {
	var example, here struct{ Dependencies, DevDependencies map[string]string }
	must(t, json.Unmarshal([]byte(testkit.Read("../../../examples/plugins/factor/package.json")), &example))
	must(t, json.Unmarshal([]byte(testkit.Read("package.json")), &here))
	for name, version := range example.Dependencies {
		if here.DevDependencies[name] != version {
			t.Fatalf("the example needs %s %s: pin the same in internal/test/interop/package.json", name, version)
		}
	}
	dir, script := testkit.Dir(t, ""), `npm() { test "$*" = install && ln -s "$PINNED" .; }`+"\n"+walkthrough(t, "In JavaScript")
	newUser(t).shell(t, dir, script, "BASISD_SRC="+ours(t, "../../.."), "PINNED="+ours(t, "node_modules"))
	return filepath.Join(dir, "factor", "factor.mjs")
}

func TestAPluginInJavaScript(t *testing.T) {
	t.Parallel()
	program := installExample(t)
	for name, test := range map[string]func(*testing.T, string){
		"calls": factorAnswers, "cancellation": factorGivesUp, "bad config": factorRefusesItsConfig, "a killed host": factorEndsWithItsHost,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func factorAnswers(t *testing.T, program string) {
	p := plugintest.Start(t, plugins.Plugin{Command: []string{program}, Config: []byte(`{"max_digits": 20}`)})
	tools := slices.DeleteFunc(p.Workspace.Tools(t.Context()), func(info host.ToolInfo) bool { return info.Source == "builtin" })
	if len(tools) != 1 {
		t.Fatalf("it lists %v", tools)
	}
	testkit.Contains(t, fmt.Sprintf("%s: %s %s", tools[0].Name, tools[0].Description, tools[0].InputSchema),
		"factor: Find the prime factors", `"minimum":2`)

	for _, c := range []struct{ input, structured, failure string }{
		{input: `{"n": 360}`, structured: `{"n":360,"factors":[2,2,2,3,3,5]}`},
		{input: `{"n": 9007199254740993}`, structured: `{"n":9007199254740993,"factors":[3,107,28059810762433]}`}, // 2^53 + 1
		{input: prime, failure: "n has more than 20 digits"},
		{input: `{"n": 9007199254740993.0}`, failure: "n would be rounded"},
		{input: `{"n": 1}`, failure: "must be >= 2"},
	} {
		got := p.Call("factor", c.input)
		if string(got.Structured) != c.structured || got.IsError != (c.failure != "") {
			t.Errorf("%.50s gave %+v", c.input, got)
		}
		testkit.Contains(t, got.Text(), c.structured+c.failure)
	}
}

func factorGivesUp(t *testing.T, program string) {
	log := filepath.Join(t.TempDir(), "log")
	p := plugintest.Start(t, plugins.Plugin{Command: []string{"sh", "-c", `echo started >>"$1"; exec "$0" 2>>"$1"`, program, log}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	steps := make(chan tool.Progress, 1)
	_, err := p.Workspace.Call(ctx, host.Request{Tool: "factor", Input: []byte(prime), OnProgress: func(step tool.Progress) {
		if ctx.Err() == nil {
			steps <- step
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the call ended with %v", err)
	}
	if got, want := <-steps, (tool.Progress{Done: 1e6, Total: 24879108095803, Message: "trying divisors"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	testkit.Eventually(t, "the plugin stops its work", func() bool { return strings.Contains(testkit.Read(log), "gave up") })
	if got := p.Call("factor", `{"n": 6}`); got.IsError || strings.Count(testkit.Read(log), "started") != 1 {
		t.Errorf("the same process did not serve the next call: %s\n%s", got.Text(), testkit.Read(log))
	}
}

func factorRefusesItsConfig(t *testing.T, program string) {
	u := newUser(t)
	dir := u.repository(t,
		fmt.Sprintf("-- .basis/plugins.yaml --\nschema: 1\nplugins: {factor: {command: [%q], config: {max_digits: many}}}\n", program))
	said, _ := u.command(t, filepath.Join(installed, "basisd"), "tools", "-C", dir).CombinedOutput()
	testkit.Contains(t, string(said), "max_digits must be a whole number")
}

func factorEndsWithItsHost(t *testing.T, program string) {
	// Behind a shell, since Linux would end a direct child whatever that did.
	u := newUser(t)
	dir := u.repository(t, fmt.Sprintf(`-- .basis/plugins.yaml --
schema: 1
plugins: {factor: {command: [sh, -c, '"$0" & echo $! >pid; wait', %q]}}
`, program))
	server := u.command(t, filepath.Join(installed, "basisd"), "mcp", "-C", dir)
	stdin, err := server.StdinPipe()
	must(t, err)
	stdout, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	got, err := greet(t, transport.NewIO(stdout, stdin, nil)).call("factor", `{"n": 6}`)
	must(t, err)
	testkit.Contains(t, fmt.Sprint(got), `"factors":[2,3]`)

	t.Cleanup(func() {
		if t.Failed() { // nothing else would end it
			u.shell(t, dir, `kill "$(cat pid)"`)
		}
	})
	must(t, server.Process.Kill())
	_ = server.Wait()
	testkit.Gone(t, testkit.Read(dir, "pid"))
}
