//go:build interop

package interop

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

// eachEra runs a test with MCP's sessions and handshake, and with the newer revision that has neither.
func eachEra(t *testing.T, test func(t *testing.T, era string)) {
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			test(t, era)
		})
	}
}

// inspector is the official MCP inspector, aimed at one server. Each request is a new process.
type inspector struct {
	user
	args []string
}

// overStdio has the inspector start basisd, which must find the workspace from its working folder.
func (u user) overStdio(era, dir string) inspector {
	return inspector{u, []string{"basisd", "mcp", "--cwd", dir, "--protocol-era", era}}
}

// overHTTP sends token, unless it is empty. A refusal is final: the inspector starts no login.
func (u user) overHTTP(era, url, token string) inspector {
	args := []string{url, "--transport", "http", "--protocol-era", era, "--stored-auth-only"}
	if token != "" {
		args = append(args, "--header", "Authorization: Bearer "+token)
	}
	return inspector{u, args}
}

// reply is the result on the inspector's stdout, and the error on its stderr. A tool error has both.
type reply struct {
	Result struct {
		Tools   []struct{ Name string }
		Content []struct{ Text string }
	}
	Error struct{ Code, Message string }
}

func (i inspector) request(t *testing.T, method string, args ...string) reply {
	t.Helper()
	return inspect[reply](t, i, method, args...)
}

func inspect[Reply any](t *testing.T, i inspector, method string, args ...string) (r Reply) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := i.npm(t, "mcp-inspector", slices.Concat(
		[]string{"--cli"}, i.args, []string{"--format", "json", "--quiet", "--connect-timeout", "0", "--method", method}, args)...)
	cmd.Env = append(cmd.Env, "MCP_INSPECTOR_SECRET_STORE=memory") // not the machine's keyring
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	unreadable := len(stdout) > 0 && json.Unmarshal(stdout, &r) != nil
	if unreadable || err != nil && json.Unmarshal(stderr.Bytes(), &r) != nil {
		t.Fatalf("%v: %v\nstdout: %s\nstderr: %s", cmd, err, stdout, &stderr)
	}
	return r
}

// lists checks that the server offers exactly these tools, in schemas that the inspector finds portable.
func (i inspector) lists(t *testing.T, want ...string) {
	t.Helper()
	r := i.request(t, "tools/list", "--strict")
	var names []string
	for _, tool := range r.Result.Tools {
		names = append(names, tool.Name)
	}
	if r.Error.Code != "" || !slices.Equal(names, want) {
		t.Errorf("listed %q with error %+v, want %q", names, r.Error, want)
	}
}

// outcome is how a call ended: the tool's text, and the inspector's error code if it failed.
type outcome struct{ text, code string }

func (i inspector) calls(t *testing.T, tool, input string, want outcome) {
	t.Helper()
	r := i.request(t, "tools/call", "--tool-name", tool, "--tool-args-json", input)
	got := outcome{code: r.Error.Code}
	for _, content := range r.Result.Content {
		got.text += content.Text
	}
	if got != want {
		t.Errorf("%s %s: got %q (%s), want %q", tool, input, got, r.Error.Message, want)
	}
}
