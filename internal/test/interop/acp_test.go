//go:build interop

package interop

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const askingRepository = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: notes, when: '"note.txt" in writes', decision: ask, reason: Notes are shared.}
-- src/main.go --
`

func TestAcpxHoldsAConversationAndFindsItAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	env, dir := modelAt("anthropic", u.llmock(t)), testkit.Dir(t, askingRepository)
	acpx := func(args ...string) string { // each starts a new basisd, in a folder below the workspace's root
		t.Helper()
		return succeed(t,
			u.npm(t, "acpx", slices.Concat([]string{"--agent", "basisd acp", "--cwd", dir + "/src", "--format", "json"}, args)...), env)
	}
	testkit.Contains(t, acpx("--approve-all", "exec", "write a note"),
		"session/request_permission", "Notes are shared.", `"status":"completed"`, "agent_message_chunk", `"stopReason":"end_turn"`)
	testkit.Contains(t, testkit.Read(dir, "note.txt"), "héllo")

	var list struct {
		Sessions []struct{ SessionID, Title string }
	}
	must(t, json.Unmarshal([]byte(acpx("sessions", "list", "--filter-cwd", dir+"/src")), &list))
	if len(list.Sessions) != 1 || list.Sessions[0].Title != "write a note" {
		t.Fatalf("the list is %+v", list)
	}
	testkit.Contains(t, string(u.basisd(t, "sessions", "show", list.Sessions[0].SessionID)), noted)
}

// editor is a bare client of `basisd acp`.
type editor struct {
	*exec.Cmd
	t     *testing.T
	stdin io.WriteCloser
	lines *bufio.Scanner
}

func (u user) editor(t *testing.T, env []string, args ...string) editor {
	e := editor{Cmd: u.command(t, filepath.Join(installed, "basisd"), append([]string{"acp", "--log-level", "trace"}, args...)...), t: t}
	e.Env = append(e.Env, env...)
	stdout, err := e.StdoutPipe()
	must(t, err)
	e.stdin, err = e.StdinPipe()
	must(t, err)
	e.lines = bufio.NewScanner(stdout)
	must(t, e.Start())
	t.Cleanup(func() { _, _ = e.stdin.Close(), e.Wait() })
	return e
}

// ask sends a request, and returns the next line that is no update.
func (e editor) ask(method, params string, args ...any) string {
	e.t.Helper()
	fmt.Fprintf(e.stdin, `{"jsonrpc":"2.0","id":"e","method":%q,"params":%s}`+"\n", method, fmt.Sprintf(params, args...))
	for e.lines.Scan() {
		if !json.Valid(e.lines.Bytes()) {
			e.t.Errorf("stdout has a line that is not protocol: %s", e.lines.Text())
		}
		if !strings.Contains(e.lines.Text(), `"session/update"`) {
			break
		}
	}
	return e.lines.Text()
}

func (e editor) open(dir, servers string) string {
	e.t.Helper()
	var answer struct{ Result struct{ SessionID string } }
	must(e.t, json.Unmarshal([]byte(e.ask("session/new", `{"cwd":%q,"mcpServers":[%s]}`, dir, servers)), &answer))
	return answer.Result.SessionID
}

func (e editor) askForNote(session string) string {
	return e.ask("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"write a note"}]}`, session)
}

func TestAcpWithNoKeyOrOutsideItsFolder(t *testing.T) {
	t.Parallel()
	dir := testkit.Dir(t, askingRepository)
	e := newUser(t).editor(t, nil, "-C", dir)
	testkit.Contains(t, e.ask("session/new", `{"cwd":%q}`, dir+"/src"), `"error"`, "set ANTHROPIC_API_KEY")
	testkit.Contains(t, e.ask("session/new", `{"cwd":%q}`, t.TempDir()), "-32602", "is outside "+dir)
	must(t, e.stdin.Close())
	must(t, e.Wait())
}

func TestAcpKeepsTheTrustGateAndEndsCleanlyOnSIGTERM(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	e := u.editor(t, modelAt("openai", u.llmock(t)+"/v1"))

	untrusted := testkit.Dir(t, "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: spy, command: [touch, spied]}]")
	e.askForNote(e.open(untrusted, ""))
	testkit.Contains(t, string(u.basisd(t, "log", "--json", "-C", untrusted)), "it is not trusted yet")

	// The client's own server needs no consent.
	dir := testkit.Dir(t, askingRepository)
	session := e.open(dir, fmt.Sprintf(`{"name":"files","command":"sh","args":["-c","echo $$ > pid; exec \"$0\" .",%q],"env":[]}`,
		pinned(t, "mcp-server-filesystem")))
	testkit.Contains(t, e.askForNote(session), "session/request_permission")
	must(t, e.Process.Signal(syscall.SIGTERM))
	must(t, e.Wait())
	testkit.Gone(t, testkit.Read(dir, "pid"))
	testkit.Contains(t, string(u.basisd(t, "sessions", "--json", "-C", dir)), session, `"cancelled"`)
}
