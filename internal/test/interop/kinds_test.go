//go:build interop

package interop

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const (
	manifest = `
-- .basis/tools.yaml --
schema: 1
tools:
  greet:
    description: Greet someone.
    input_schema: {type: object, properties: {name: {type: string}}, required: [name]}
    command: [echo, hello, "{{input.name}}"]
`
	addedTool = `  wave: {description: Wave., input_schema: {type: object}, command: [echo, waved]}
`
	otherKinds = `
-- .basis/plugins.yaml --
schema: 1
plugins:
  fixtures: {command: [fixtures]}
-- .mcp.json --
{"mcpServers": {"everything": {"command": %q}}}
-- world --
round
`
)

// kinds has a tool of each kind, and what it says when its one argument is "world".
var kinds = []struct{ tool, argument, text string }{
	{"read_file", "path", "1\tround\n"},
	{"greet", "name", "hello world\n"},
	{"json_schema_2020_12_tool", "to", "Sent."},
	{"mcp__everything__echo", "message", "Echo: world"},
}

func input(argument, value string) string { return fmt.Sprintf(`{%q: %q}`, argument, value) }

// serveEveryKind starts one basisd, and waits until it offers all of kinds.
func (u user) serveEveryKind(t *testing.T) (dir, url string) {
	t.Helper()
	dir = u.repository(t, manifest+vetoSecrets+fmt.Sprintf(otherKinds, pinned(t, "mcp-server-everything")))
	url = u.serve(t, nil, "--builtins", "-C", dir) + "/mcp"
	s := dial(t, url)
	for _, k := range kinds {
		testkit.Eventually(t, k.tool+" is offered", func() bool { return s.tools(t)[k.tool] != nil })
	}
	return dir, url
}

func TestOneHookGovernsEveryKindOfTool(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		u := newUser(t)
		dir, url := u.serveEveryKind(t)
		i := u.overHTTP(era, url, "")
		var log []string
		for _, k := range kinds {
			i.calls(t, k.tool, input(k.argument, "world"), outcome{text: k.text})
			i.calls(t, k.tool, input(k.argument, "top-secret"), outcome{text: vetoed, code: "tool_is_error"})
			log = append(log, k.tool+" ok", k.tool+" denied")
		}
		u.logged(t, dir, log...)
	})
}

func TestAToolIsAddedWhileCallersKeepCalling(t *testing.T) {
	u := newUser(t)
	dir, url := u.serveEveryKind(t)
	i, watcher := u.overHTTP("legacy", url, ""), dial(t, url)
	i.calls(t, "wave", `{}`, notFound)

	awaitEachCaller := keepCalling(t, url, 16)
	awaitEachCaller()
	testkit.Write(t, dir, manifest+addedTool)
	testkit.Eventually(t, "wave is offered", func() bool { return watcher.tools(t)["wave"] != nil })
	untrusted, err := watcher.call("wave", `{}`)
	must(t, err)
	testkit.Contains(t, fmt.Sprint(untrusted), "basisd trust", "isError:true")

	u.basisd(t, "trust", "--yes", "-C", dir)
	testkit.Eventually(t, "wave is let in", func() bool {
		a, err := watcher.call("wave", `{}`)
		return err == nil && a.Result["isError"] != true
	})
	i.calls(t, "wave", `{}`, outcome{text: "waved\n"})
	awaitEachCaller()
}

// keepCalling has n clients call every kind of tool until the test ends, which any
// wrong answer fails. The function that it returns waits for one more answer to each.
func keepCalling(t *testing.T, url string, n int) (awaitEachCaller func()) {
	var callers sync.WaitGroup
	answers := make([]atomic.Int64, n)
	sessions := make([]*session, n)
	for c := range sessions {
		sessions[c] = dial(t, url)
	}
	t.Cleanup(callers.Wait) // before the sessions close
	for c, s := range sessions {
		callers.Go(func() {
			for turn := c; t.Context().Err() == nil && !t.Failed(); turn++ {
				k := kinds[turn%len(kinds)]
				a, err := s.call(k.tool, input(k.argument, "world"))
				if err != nil || a.Result["isError"] == true || !strings.Contains(fmt.Sprint(a), k.text) {
					t.Errorf("caller %d, %s: got %v and error %v, want %q", c, k.tool, a, err, k.text)
				}
				answers[c].Add(1)
			}
		})
	}
	return func() {
		for c := range answers {
			before := answers[c].Load()
			testkit.Eventually(t, "each caller is answered again", func() bool { return answers[c].Load() > before || t.Failed() })
		}
	}
}
