package faults

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// handoverRig is a workspace whose hooks start as an agent's do, so that they look for a server.
type handoverRig struct {
	testkit.Machine
	data string
}

func newHandoverRig(t *testing.T, archive string) handoverRig {
	data := filepath.Join(t.TempDir(), strings.Repeat("long", 40)) // no socket's path could be that long
	return handoverRig{testkit.NewMachine(t, archive, "BASIS_DATA_DIR="+data), data}
}

// with returns the rig for processes that have further variables.
func (h handoverRig) with(env ...string) handoverRig {
	h.Env = slices.Concat(h.Env, env)
	return h
}

type hookServer struct {
	*exec.Cmd
	stdin io.Closer
}

// serve starts `basisd mcp`, and waits until it answers.
func (h handoverRig) serve(flags ...string) hookServer {
	cmd := h.Command(append([]string{"mcp"}, flags...)...)
	in, err := cmd.StdinPipe()
	must(h.T, err)
	out, err := cmd.StdoutPipe()
	must(h.T, err, cmd.Start())
	s := hookServer{cmd, in}
	h.T.Cleanup(s.stop)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"ping"}`)
	if !bufio.NewScanner(out).Scan() {
		h.T.Fatal("the server did not start")
	}
	return s
}

func (s hookServer) stop() { _, _, _ = s.Process.Signal(syscall.SIGCONT), s.stdin.Close(), s.Wait() }

// hookRun is one hook process.
type hookRun struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (h handoverRig) hook(request string, args ...string) *hookRun {
	r := &hookRun{Cmd: h.Command()}
	r.Args = testkit.Command("hook", args...)
	r.Stdin, r.Stdout, r.Stderr = strings.NewReader(request), &r.stdout, &r.stderr
	return r
}

// answer waits for the process, and returns all that its agent acts on.
func (r *hookRun) answer() string {
	if r.Process == nil {
		_ = r.Start()
	}
	if r.Wait() == nil {
		return r.stdout.String()
	}
	_, failure, _ := strings.Cut(r.stderr.String(), "basisd: ") // warnings go to the stderr of whoever judged
	return fmt.Sprintf("%s%s: %s", &r.stdout, r.ProcessState, failure)
}

func shellRequest(command string) string {
	return string(rawjson.Must(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": rand.Text(),
		"tool_name": "Bash", "tool_input": map[string]string{"command": command},
	}))
}

// records returns the log's lines as they are on disk, where each names the process that judged its call.
func (h handoverRig) records() (all []map[string]any) {
	days, _ := filepath.Glob(filepath.Join(h.data, "audit", "*.jsonl"))
	for _, day := range days {
		for line := range strings.Lines(testkit.Read(day)) {
			var record map[string]any
			must(h.T, json.Unmarshal([]byte(line), &record))
			all = append(all, record)
		}
	}
	return all
}

// wantJudges checks which processes the log's records are from. An agent's report names none.
func (h handoverRig) wantJudges(want ...*os.Process) {
	h.T.Helper()
	got := slices.DeleteFunc(h.records(), func(record map[string]any) bool { return record["ran"] != nil })
	if !slices.EqualFunc(got, want, func(record map[string]any, p *os.Process) bool { return record["pid"] == float64(p.Pid) }) {
		var pids []int
		for _, p := range want {
			pids = append(pids, p.Pid)
		}
		h.T.Errorf("the records should be from %v:\n%s", pids, rawjson.Must(got))
	}
}

// denied runs a hook, which must deny its call.
func (h handoverRig) denied(r *hookRun) *os.Process {
	h.T.Helper()
	testkit.Contains(h.T, r.answer(), `"permissionDecision":"deny"`, "Forbidden.")
	return r.Process
}

func (h handoverRig) forbidden() *os.Process {
	h.T.Helper()
	return h.denied(h.hook(shellRequest("forbidden"), "claude"))
}

func (h handoverRig) sockets() []string {
	names, _ := filepath.Glob(filepath.Join(h.data, "servers", "*"))
	return names
}
