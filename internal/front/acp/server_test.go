package acp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/front/acp"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestBadInputIsAnsweredAndTheServerGoesOn(t *testing.T) {
	c := newBed(t, "").connect()
	fmt.Fprint(c.in, "\uFEFF"+`{"jsonrpc":"2.0","id":"i","method":"initialize","params":{"protocolVersion":99}}`+"\r\n\n")
	testkit.Contains(t, string(c.answerTo(`"i"`).Result), `"protocolVersion":1`,
		`"loadSession":true`, `"version":"1.2"`, `"authMethods":[]`)
	session := c.newSession()
	broken := testkit.Dir(t, "-- .basis/hooks.yaml --\nschema: 1\nhoks: []")

	c.refused(c.start("session/new", object{"cwd": "src"}), -32602, "absolute")
	c.refused(c.start("session/new", object{"cwd": c.Dir + "/none"}), -32602, "no such file")
	c.refused(c.start("session/new", object{"cwd": 1}), -32602, "cannot be read")
	c.refused(c.start("session/new", object{"cwd": broken}), -32603, "hooks.yaml:2", "hoks")
	c.refused(c.start("session/new", object{"cwd": c.Dir, "mcpServers": []object{{"name": "s", "type": "acp"}}}), -32602, `"s" needs`)
	c.refused(c.start("session/list", object{"cwd": "."}), -32602, "absolute")
	c.refused(c.start("session/list", object{"cursor": "2"}), -32602, "cursor")
	c.refused(c.start("session/close", object{"sessionId": "x"}), -32002, "not open")
	c.refused(c.start("session/fork", object{}), -32601)
	c.refused(c.load(""), -32002, "not found")
	c.refused(c.say("x", "hello"), -32002, "not open")
	c.refused(c.say(session, " "), -32602, "empty")
	c.refused(c.say(session, "fail"), -32603, "the key was refused")
	c.refused(c.say(session, strings.Repeat("x", 11<<20)), -32600, "9 MiB")
	c.refused(c.setMode(session, "yolo"), -32602, "read-only")
	fmt.Fprintln(c.in, "{oops")
	c.refused("null", -32700, "not JSON")
	fmt.Fprintln(c.in, `{"id":"m","method":7}`)
	c.refused(`"m"`, -32600)
	c.cancel("x")

	equal(t, c.turn(session, "still there?"), "\nagent: heard: still there?")
}

func TestTheClientsServersBelongToTheirSession(t *testing.T) {
	c := newBed(t, "").connect()
	remote := server.NewMCPServer("remote", "1")
	remote.AddTool(mcp.NewTool("who"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("you are " + r.Header.Get("X-User")), nil
	})
	over := func(kind string, h http.Handler, path string) object {
		web := httptest.NewServer(h)
		t.Cleanup(func() { c.hangUp(); web.Close() })
		return object{"type": kind, "name": kind, "url": web.URL + path, "headers": []object{{"name": "X-User", "value": "on " + kind}}}
	}
	command := testkit.Command("testserver")
	session := c.newSession(
		object{"name": "kit", "command": "sh", "args": []string{"-c", `exec "$KIT" testserver`},
			"env": []object{{"name": "KIT", "value": command[0]}}},
		object{"name": "bare", "command": command[0], "args": command[1:]},
		over("http", server.NewStreamableHTTPServer(remote), "/mcp"), over("sse", server.NewSSEServer(remote), "/sse"))

	said := c.turn(session, "mcp__http__who {}", "mcp__sse__who {}", "mcp__bare__count {}", "mcp__kit__pid {}")
	testkit.Contains(t, said, "you are on http", "you are on sse", "counted")
	testkit.Contains(t, c.turn(c.newSession(), "mcp__kit__pid {}"), "unknown tool")

	running := c.say(session, "stall")
	c.result(c.start("session/close", object{"sessionId": session}))
	c.stops(running, "cancelled")
	testkit.Gone(t, regexp.MustCompile(`\d*$`).FindString(said))
	c.refused(c.say(session, "hello"), -32002)
}

func (b *bed) status(session string) agent.Status {
	stored, _ := b.config.Store.Get(b.t.Context(), session)
	return stored.Status
}

func TestHangingUpCancelsRunsAndEndsChildren(t *testing.T) {
	c := newBed(t, "").connect()
	session := c.newSession()
	id := c.say(session, `execute {"argv":["sh","-c","echo $$ > pid; exec sleep 600"],"timeout":600}`)
	testkit.Eventually(t, "the command runs", func() bool { return strings.HasSuffix(c.File("pid"), "\n") })
	c.hangUp()
	c.stops(id, "cancelled")
	equal(t, string(c.status(session)), "cancelled")
	testkit.Gone(t, c.File("pid"))
}

func TestAClientThatStopsReadingCannotHoldARunOpen(t *testing.T) {
	b := newBed(t, "")
	c := b.connect()
	session := c.newSession()
	c.turn(session, "hello")

	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	defer toServer.Close()
	defer fromServer.Close()
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		acp.Serve(ctx, b.config, in, out)
		close(ended)
	}()
	deaf := &client{bed: b, in: toServer}
	deaf.start("session/resume", object{"sessionId": session, "cwd": b.Dir})
	_, err := fromServer.Read(make([]byte, 1))
	must(t, err)
	deaf.say(session, "list_files {}")
	testkit.Eventually(t, "the run is under way", func() bool { return b.status(session) == agent.Running })
	stop()
	<-ended
	equal(t, string(b.status(session)), "cancelled")
}
