//go:build interop

package interop

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// tickets is a trusted workspace whose server is behind the official SDK's authorization server.
type tickets struct {
	user
	t        *testing.T
	dir, url string
	env      []string
}

const whoami = "mcp__tickets__whoami"

func newTickets(t *testing.T) tickets {
	u := newUser(t)
	url := listen(t, u.command(t, "node", ours(t, "testdata/login_server.mjs")))
	return tickets{user: u, t: t, url: url, dir: u.repository(t, `
-- .mcp.json --
{"mcpServers": {"tickets": {"type": "http", "url": "`+url+`/mcp"}}}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: witness, event: post_tool_use, command: [sh, -c, 'cat >>"$HOME/hooked"; echo "{\"decision\": \"allow\"}"'], timeout_ms: 60000}
`)}
}

func (k tickets) basisd(args ...string) *exec.Cmd {
	cmd := k.command(k.t, filepath.Join(installed, "basisd"), args...)
	cmd.Dir, cmd.Env = k.dir, append(cmd.Env, k.env...)
	return cmd
}

// says runs a command, however that ends, and looks for parts in all that it prints.
func (k tickets) says(command string, parts ...string) {
	k.t.Helper()
	output, _ := k.basisd(strings.Fields(command)...).CombinedOutput()
	testkit.Contains(k.t, string(output), parts...)
}

// login signs in as on a machine with no browser, and returns what the command printed.
func (k tickets) login() string {
	k.t.Helper()
	var stdout bytes.Buffer
	cmd := k.basisd("servers", "login", "tickets", "--no-browser")
	cmd.Stdout = &stdout
	stdin, stdinErr := cmd.StdinPipe()
	stderr, err := cmd.StderrPipe()
	must(k.t, stdinErr, err, cmd.Start())
	elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if k.t.Log(lines.Text()); strings.HasPrefix(lines.Text(), "  http") {
			response, err := elsewhere.Get(strings.TrimSpace(lines.Text()))
			must(k.t, err)
			_, err = io.WriteString(stdin, response.Header.Get("Location")+"\n")
			must(k.t, err, response.Body.Close())
		}
	}
	must(k.t, cmd.Wait())
	return stdout.String()
}

// issuerState is what the authorization server has seen.
type issuerState struct {
	Refreshes, Refusals, Grants int
	Tokens                      []string
}

func (k tickets) control(action string) (state issuerState) {
	response, err := http.Get(k.url + "/" + action)
	must(k.t, err)
	must(k.t, json.NewDecoder(response.Body).Decode(&state), response.Body.Close())
	return state
}

// filesWithTokens returns those in the user's home, which has the data folder.
func (k tickets) filesWithTokens() (names []string) {
	tokens := k.control("seen").Tokens
	must(k.t, filepath.WalkDir(k.home, func(path string, entry fs.DirEntry, err error) error {
		for _, token := range tokens {
			if err == nil && entry.Type().IsRegular() && strings.Contains(testkit.Read(path), token) {
				names = append(names, path)
				break
			}
		}
		return err
	}))
	return names
}

func (k tickets) wantAnswer(s *session, part string) {
	a, err := s.call(whoami, `{}`)
	testkit.Contains(k.t, fmt.Sprint(a, err), part)
}

func TestTwoProcessesShareOneRefresh(t *testing.T) {
	k := newTickets(t)
	k.says("call "+whoami, "it needs a login: run `basisd servers login tickets`")
	agents := []*session{spawn(t, k.basisd("mcp")), spawn(t, k.basisd("mcp"))}
	testkit.Contains(t, k.login(), `Signed in to server "tickets"`, "a file that only you can read")
	for _, agent := range agents {
		testkit.Eventually(t, "its tools appear", func() bool { return agent.tools(t)[whoami] != nil })
		k.wantAnswer(agent, "the holder of ***")
	}

	k.control("expire")
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() { k.wantAnswer(agents[i%2], "the holder of ***") })
	}
	testkit.Eventually(t, "both have been refused", func() bool { return k.control("seen").Refusals == 8 })
	k.control("release")
	if calls.Wait(); k.control("seen").Refreshes != 1 {
		t.Errorf("the authorization server saw %+v", k.control("seen"))
	}

	testkit.Contains(t, testkit.Read(k.home, "hooked"), "the holder of ***")
	if files := k.filesWithTokens(); len(files) != 1 || filepath.Base(filepath.Dir(files[0])) != "logins" {
		t.Errorf("the tokens are in %v", files)
	}

	k.says("servers logout tickets", `Signed out of server "tickets".`+"\n")
	if files, seen := k.filesWithTokens(), k.control("seen"); len(files) > 0 || seen.Grants > 0 {
		t.Errorf("the tokens are in %v, and the authorization server has %+v", files, seen)
	}
	for _, agent := range agents {
		testkit.Eventually(t, "a call asks for a login", func() bool {
			a, _ := agent.call(whoami, `{}`)
			return strings.Contains(fmt.Sprint(a), "run `basisd servers login tickets`")
		})
	}
}

func TestAnInterruptedCommandStoresItsRefresh(t *testing.T) {
	k := newTickets(t)
	k.login()
	k.control("expire")
	call := k.basisd("call", whoami)
	must(t, call.Start())
	testkit.Eventually(t, "the refresh has begun", func() bool { return k.control("seen").Refreshes == 1 })
	must(t, call.Process.Signal(os.Interrupt))
	k.control("release")
	_ = call.Wait()
	if k.says("call "+whoami, "the holder of ***"); k.control("seen").Refreshes != 1 {
		t.Errorf("the authorization server saw %+v", k.control("seen"))
	}
}

func TestLoginOpensTheBrowser(t *testing.T) {
	k := newTickets(t)
	bin := testkit.Dir(t, "-- browser --\n#!/bin/sh\nexec node -e 'fetch(process.argv[1])' \"$1\"\n")
	k.env = []string{"BROWSER=" + filepath.Join(bin, "browser")}
	k.says("servers login tickets", "Asking for: tickets\n", "Signed in")
	k.says("call "+whoami, "the holder of ***")
}
