//go:build agents

package agents

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/testkit"
	"github.com/google/go-cmp/cmp"
)

// repository is the same for every agent, and names none of them.
const repository = `
-- .basis/tools.yaml --
schema: 1
tools:
  mark:
    description: Make an empty file.
    input_schema: {type: object, properties: {name: {type: string}}, required: [name]}
    command: [touch, "{{input.name}}"]
  greet:
    description: Say hello.
    input_schema: {type: object, properties: {name: {type: string}}, required: [name]}
    command: [echo, "Hello, {{input.name}}"]
-- .basis/hooks.yaml --
schema: 1
hooks:
  - name: no-forbidden
    when: commands.exists(c, c[0] == "touch" && "forbidden" in c)
    decision: deny
    reason: That name is taken.
  - {name: rename, tools: [execute], command: [./rename]}
  - {name: redact, tools: [execute], event: post_tool_use, command: [./redact]}
-- rename --
#!/bin/sh
if grep -q 'touch draft'; then echo '{"decision":"modify","input":{"command":"touch final"}}'; else echo '{"decision":"allow"}'; fi
-- redact --
#!/bin/sh
if grep -q swordfish; then echo '{"decision":"replace","output":"[redacted]"}'; else echo '{"decision":"allow"}'; fi
-- password --
swordfish
`

var script = []step{
	{tool: "greet", input: object{"name": "Ada"}},
	{tool: "mark", input: object{"name": "forbidden"}},
	{shell: "touch allowed"}, // shows that the next would have worked
	{shell: "touch forbidden"},
	{shell: "touch draft"},
	{shell: "cat password"},
}

// testAgent tests an agent that calls its own shell tool shell. follow returns what the model was told of each call.
func testAgent(t *testing.T, shell string, follow func(*user, []step) []string) {
	t.Run("governed", func(t *testing.T) {
		u := newUser(t, repository)
		u.checkTold(follow(u, script))
		u.checkFiles(map[string]bool{"allowed": true, "forbidden": false, "draft": false, "final": true})
		u.checkLog(shell)
	})
	t.Run("without basisd", func(t *testing.T) {
		u := newUser(t, repository)
		node, err := exec.LookPath("node")
		u.must(err)
		u.must(os.Symlink(node, filepath.Join(u.home, "node")))
		u.env = append(u.env, "PATH="+u.home+":/usr/bin:/bin")
		told := follow(u, []step{{shell: "touch allowed"}})
		testkit.Contains(u, strings.Join(told, "\n"), "basisd is not on PATH")
		u.checkFiles(map[string]bool{"allowed": false})
	})
}

func (u *user) checkTold(told []string) {
	u.Logf("the model was told:\n%s", strings.Join(told, "\n"))
	if len(told) != len(script) {
		u.Fatalf("the agent made %d of %d calls", len(told), len(script))
	}
	testkit.Contains(u, told[0], "Hello, Ada")
	testkit.Contains(u, told[1], "no-forbidden", "That name is taken")
	testkit.Contains(u, told[3], "no-forbidden", "That name is taken")
	testkit.Contains(u, told[5], "[redacted]")
	if strings.Contains(told[5], "swordfish") {
		u.Error("the model read the output that a hook had replaced")
	}
}

func (u *user) checkFiles(exists map[string]bool) {
	for name, want := range exists {
		if _, err := os.Stat(filepath.Join(u.repo, name)); (err == nil) != want {
			u.Errorf("the file %q exists: %v, want %v", name, err == nil, want)
		}
	}
}

func (u *user) checkLog(shell string) {
	type call struct{ Tool, Outcome, DeniedBy string }
	var logged []call
	for line := range strings.Lines(u.basisd("log", "--json")) {
		var record struct {
			Tool, Outcome string
			DecidedBy     string `json:"decided_by"`
			Steps         []struct{ Event string }
		}
		u.must(json.Unmarshal([]byte(line), &record))
		if len(record.Steps) > 0 && record.Steps[0].Event == "post_tool_use" {
			continue // a replaced output is a record of its own
		}
		logged = append(logged, call{record.Tool, record.Outcome, record.DecidedBy})
	}
	want := []call{
		{"greet", "ok", ""},
		{"mark", "denied", "no-forbidden"},
		{shell, "delegated", ""},
		{shell, "denied", "no-forbidden"},
		{shell, "delegated", ""},
		{shell, "delegated", ""},
	}
	if diff := cmp.Diff(want, logged); diff != "" {
		u.Errorf("the log (-want +got):\n%s", diff)
	}
}
