package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

var must = testkit.Must

type machine struct{ testkit.Machine }

func newMachine(t *testing.T, archive string, env ...string) machine {
	return machine{testkit.NewMachine(t, archive, env...)}
}

// server is a running `basisd mcp`, seen from its client.
type server struct {
	*exec.Cmd
	t      testing.TB
	stdin  io.WriteCloser
	stdout io.ReadCloser
	lines  *bufio.Scanner
}

func (m machine) serve() server {
	s := server{Cmd: m.Command("mcp"), t: m.T}
	var err error
	s.stdin, err = s.StdinPipe()
	must(m.T, err)
	s.stdout, err = s.StdoutPipe()
	must(m.T, err)
	s.lines = bufio.NewScanner(s.stdout)
	must(m.T, s.Start())
	m.T.Cleanup(func() { _ = s.Wait() })
	return s
}

// call sends a call, whose id is the tool's name.
func (s server) call(tool string) {
	_, err := fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","id":%q,"method":"tools/call","params":{"name":%[1]q}}`+"\n", tool)
	must(s.t, err)
}

func (s server) expect(parts ...string) {
	s.t.Helper()
	s.lines.Scan()
	testkit.Contains(s.t, s.lines.Text(), parts...)
}

const children = `
-- .basis/plugins.yaml --
schema: 1
plugins:
  kit: {command: ["$SELF", testplugin]}
-- .basis/tools.yaml --
schema: 1
tools:
  drain: {description: Reads stdin to its end., input_schema: {type: object}, command: [cat]}
  linger:
    description: Starts a child that ignores TERM.
    input_schema: {type: object}
    command: [sh, -c, "trap '' TERM; sleep 600 & echo $! > lingering; wait"]
`

func TestChildrenCannotTouchTheProtocolStream(t *testing.T) {
	t.Parallel()
	s := newMachine(t, children).serve()
	// Our end of stdin stays open, so a child that shared it would never finish reading.
	s.call("drain")
	s.expect(`"id":"drain"`, `"text":"{}\n"`)
	s.call("read_stdin")
	s.expect(`"id":"read_stdin"`, "read 0 bytes")
	s.call("print")
	s.expect(`"id":"print"`, "printed")

	must(t, s.stdin.Close())
	if s.lines.Scan() {
		t.Errorf("stray output: %.100s", s.lines.Text())
	}
	must(t, s.Wait())
}

func TestAKilledServerLeavesNoPlugin(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"a child":      `["$SELF", testplugin]`,
		"a grandchild": `[sh, -c, '"$0" testplugin; exit', "$SELF"]`,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "-- .basis/plugins.yaml --\n{schema: 1, plugins: {kit: {command: "+command+"}}}")
			s := m.serve()
			s.call("wait")
			plugin := m.AwaitPID("waiting")
			testkit.Contains(t, m.Log(), `"tool":"wait"`, `"outcome":"running"`)

			must(t, s.Process.Kill())
			_ = s.Wait()
			testkit.Gone(t, plugin)
			testkit.Contains(t, m.Log(), `"tool":"wait"`, `"outcome":"interrupted"`)
		})
	}
}

func TestAStoppedServerLeavesNoChild(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(server){
		"by SIGTERM": func(s server) { must(s.t, s.Process.Signal(syscall.SIGTERM)) },
		"by a client that no longer reads": func(s server) {
			must(s.t, s.stdout.Close())
			s.call("drain")
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, children)
			s := m.serve()
			s.call("wait")
			s.call("linger")
			plugin, grandchild := m.AwaitPID("waiting"), m.AwaitPID("lingering")

			stop(s)
			must(t, s.Wait())
			testkit.Gone(t, plugin)
			testkit.Gone(t, grandchild)
			if log := m.Log(); strings.Count(log, `"outcome":"interrupted"`) != 2 {
				t.Errorf("want two interrupted calls in:\n%s", log)
			}
		})
	}
}

func TestAStoppedCallFailsAndLeavesNoChild(t *testing.T) {
	t.Parallel()
	m := newMachine(t, children)
	call := m.Command("call", "linger")
	must(t, call.Start())
	grandchild := m.AwaitPID("lingering")
	must(t, call.Process.Signal(syscall.SIGTERM))
	if err := call.Wait(); call.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want exit code 1", err)
	}
	testkit.Gone(t, grandchild)
}
