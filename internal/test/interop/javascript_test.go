//go:build interop

package interop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/plugintest"
	"github.com/basisd/basisd/tool"
)

// prime is 2^89 - 1, which would keep the plugin busy for days.
const prime = `{"n": 618970019642690137449562111}`

// pinnedNPM returns a PATH whose `npm install` downloads nothing. It links the packages pinned here, if they are the ones asked for.
func pinnedNPM(t *testing.T) string {
	npm, err := exec.LookPath("npm")
	must(t, err)
	bin := testkit.Dir(t, fmt.Sprintf(`-- npm --
#!/bin/sh
export npm_config_update_notifier=false
[ "$1" = install ] || exec %q "$@"
exec node "$0.cjs" %q
-- npm.cjs --
const fs = require("node:fs"), here = process.argv[2];
const asked = require(process.cwd() + "/package.json"), pinned = require(here + "/package.json").devDependencies;
for (const [name, version] of Object.entries({ ...asked.dependencies, ...asked.devDependencies })) {
  if (pinned[name] !== version) throw new Error("pin " + name + " " + version + " in internal/test/interop/package.json");
}
fs.mkdirSync("node_modules", { recursive: true });
for (const name of fs.readdirSync(here + "/node_modules")) {
  if (!fs.existsSync("node_modules/" + name)) fs.symlinkSync(here + "/node_modules/" + name, "node_modules/" + name);
}
`, npm, filepath.Dir(ours(t, "node_modules"))))
	return "PATH=" + bin + ":" + installed + ":" + os.Getenv("PATH")
}

// installExample does what the example's first lines say, and returns the plugin's program.
func installExample(t *testing.T) string {
	dir := testkit.Dir(t, "")
	newUser(t).shell(t, dir, `cp "$SRC"/examples/plugins/factor/*.* "$SRC/plugins/proto/plugin.proto" .; npm install`,
		"SRC="+ours(t, "../../.."), pinnedNPM(t))
	return filepath.Join(dir, "factor.mjs")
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
