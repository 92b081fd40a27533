package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine is a HOME, and a trusted workspace in which to run basisd.
type machine struct {
	t   *testing.T
	dir string
	env []string
}

func newMachine(t *testing.T, archive string, env ...string) machine {
	return machine{t, testkit.Dir(t, archive), append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "GORACE="+raceOptions, "BASIS_TRUST=1")}
}

func (m machine) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.t.Context(), 5*time.Minute) // ends a test that has failed
	m.t.Cleanup(cancel)
	argv := testkit.Command("basisd", args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// awaitPID waits for a child to write its process id to a file.
func (m machine) awaitPID(file string) string {
	m.t.Helper()
	testkit.Eventually(m.t, file+" is written", func() bool { return strings.HasSuffix(testkit.Read(m.dir, file), "\n") })
	return testkit.Read(m.dir, file)
}

func (m machine) log() string {
	out, err := m.command("log", "--json").Output()
	must(m.t, err)
	return string(out)
}

// server is a running `basisd mcp`, seen from its client.
type server struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.WriteCloser
	stdout io.ReadCloser
	lines  *bufio.Scanner
}

func (m machine) serve() server {
	s := server{Cmd: m.command("mcp"), t: m.t}
	var err error
	s.stdin, err = s.StdinPipe()
	must(m.t, err)
	s.stdout, err = s.StdoutPipe()
	must(m.t, err)
	s.lines = bufio.NewScanner(s.stdout)
	must(m.t, s.Start())
	m.t.Cleanup(func() { _ = s.Wait() })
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
			plugin := m.awaitPID("waiting")
			testkit.Contains(t, m.log(), `"tool":"wait"`, `"outcome":"running"`)

			must(t, s.Process.Kill())
			_ = s.Wait()
			testkit.Gone(t, plugin)
			testkit.Contains(t, m.log(), `"tool":"wait"`, `"outcome":"interrupted"`)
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
			plugin, grandchild := m.awaitPID("waiting"), m.awaitPID("lingering")

			stop(s)
			must(t, s.Wait())
			testkit.Gone(t, plugin)
			testkit.Gone(t, grandchild)
			if log := m.log(); strings.Count(log, `"outcome":"interrupted"`) != 2 {
				t.Errorf("want two interrupted calls in:\n%s", log)
			}
		})
	}
}

func TestAStoppedCallFailsAndLeavesNoChild(t *testing.T) {
	t.Parallel()
	m := newMachine(t, children)
	call := m.command("call", "linger")
	must(t, call.Start())
	grandchild := m.awaitPID("lingering")
	must(t, call.Process.Signal(syscall.SIGTERM))
	if err := call.Wait(); call.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want exit code 1", err)
	}
	testkit.Gone(t, grandchild)
}
