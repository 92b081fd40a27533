package bridge_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tools/bridge"
)

const globalServer = "-- ../config/mcp.json --\n" + `{"mcpServers": {"odd": {` + stdio + "}}}\n"

// readOne reads a file whose only entry is on line 2.
func readOne(t *testing.T, entry string) *bridge.Client {
	t.Helper()
	dir := testkit.Dir(t, servers("\n"+`"odd": `+entry))
	f := conf.Read(filepath.Join(dir, ".mcp.json"), conf.Workspace)
	clients := bridge.Read(launch.Site{Root: dir}, f)
	if len(f.Problems) > 0 || len(clients) != 1 || clients[0].Program().Origin.Line != 2 {
		t.Fatalf("%s: got %v, and the problems %v", entry, clients, f.Problems)
	}
	return clients[0]
}

func TestAnOddEntryCostsOnlyItself(t *testing.T) {
	for entry, want := range map[string]string{
		`"a comment"`:                              `a server needs a "command"`,
		`null`:                                     `a server needs a "command"`,
		`{"type": "sdk"}`:                          `a server needs a "command"`,
		`{"command": ["sh", "srv.sh"]}`:            `its arguments go in "args"`,
		`{"command": "sh srv.sh"}`:                 `its arguments go in "args"`,
		`{"command": "./srv.sh --fast"}`:           `its arguments go in "args"`,
		`{"command": "sh", "args": "a", "env": 1}`: "env: expected an object, found a number; args: expected a list, found text",
		`{` + stdio + `, "disabled": "yes"}`:       "disabled: expected true or false",
		`{` + stdio + `, "disabledTools": "pid"}`:  "disabledTools: expected a list",
		`{"type": "ws", "url": "ws://127.0.0.1"}`:  `its type "ws"`,
	} {
		testkit.Contains(t, fmt.Sprint(readOne(t, entry).Probe()), want)
		b := hosttest.Open(t, servers(`"odd": `+entry, good)+globalServer)
		b.Want(host.OK, "mcp__s__echo", "")
		testkit.Contains(t, b.Logged(), `server "odd" did not start`, want)
		if names := fmt.Sprint(b.Names()); strings.Contains(names, "odd") {
			t.Errorf("%s: got %s", entry, names)
		}
	}
}

func TestAProgramsPathMayHaveASpace(t *testing.T) {
	program := filepath.Join(t.TempDir(), "my shell")
	if err := errors.Join(os.Symlink("/bin/sh", program), readOne(t, fmt.Sprintf(`{"command": %q}`, program)).Probe()); err != nil {
		t.Error(err)
	}
}

func TestASwitchAloneTurnsOffAGlobalServer(t *testing.T) {
	for _, entry := range []string{`{"disabled": true}`, `{"enabled": false}`, `{"enabled": false, ` + stdio + `}`} {
		if b := hosttest.Open(t, servers(`"odd": `+entry)+globalServer); len(b.Names()) > 0 || b.Logged() != "" {
			t.Errorf("%s: got the tools %v and the log %q", entry, b.Names(), b.Logged())
		}
	}
}

func TestOnlyWantedAndUsableToolsAreOffered(t *testing.T) {
	b := hosttest.Open(t, `-- catalog --
{"name":"a"}
{"name":"b","execution":{"taskSupport":"optional"}}
{"name":"task","execution":{"taskSupport":"required"}}
`)
	for keys, want := range map[string]string{
		`"enabled": true`:                                   "[mcp__s__a mcp__s__b]",
		`"disabledTools": ["a"]`:                            "[mcp__s__b]",
		`"includeTools": ["a", "task"]`:                     "[mcp__s__a]",
		`"includeTools": ["a", "b"], "excludeTools": ["a"]`: "[mcp__s__b]",
		`"includeTools": []`:                                "[]",
	} {
		testkit.Write(t, b.Dir, servers(`"s": {`+stdio+`, `+keys+`}`))
		if err := b.Reload(t.Context()); err != nil || fmt.Sprint(b.Names()) != want || b.Logged() != "" {
			t.Errorf("%s: got %v, the tools %v and the log %q", keys, err, b.Names(), b.Logged())
		}
	}
}

func TestCautions(t *testing.T) {
	for keys, want := range map[string]string{
		`"type": "stdio", "args": ["$${env:A}", "${env:-b}"]`: "",
		`"type": "local"`: `its type "local" is ignored: a "command" is reached over stdio`,
		`"envFile": ".env"`: `"envFile" is not read: give the variables in "env", ` +
			`or name them in "pass_env"`,
		`"cwd": "${workspaceFolder}/src"`:                    "${workspaceFolder} is an editor's variable: write ${BASIS_WORKDIR}",
		`"args": ["${env:KEY}"], "env": {"A": "${env:KEY}"}`: "${env:KEY} is an editor's variable: write ${KEY}",
	} {
		if got := fmt.Sprint(readOne(t, `{"command": "sh", `+keys+`}`).Cautions()); got != "["+want+"]" {
			t.Errorf("%s: got %s", keys, got)
		}
	}
}
