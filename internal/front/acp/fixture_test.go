package acp_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/acp"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
	sdk "github.com/coder/acp-go-sdk"
	"github.com/hashicorp/go-hclog"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type object = map[string]any

// parrot is a model that does as the prompt says. Each line "TOOL {…}" is a
// call, made in a round of its own; then it repeats the last thing that it was told.
type parrot struct{}

func (parrot) Name() string                                 { return "parrot" }
func (parrot) Models(context.Context) ([]model.Info, error) { return []model.Info{{ID: "grey"}}, nil }

func (parrot) Complete(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	prompt, round := "", 0
	for _, m := range r.Messages {
		switch m.Role {
		case model.User:
			prompt, round = m.Text, 0
		case model.Assistant:
			round++
		}
	}
	reply := model.Reply{Message: model.Message{Role: model.Assistant}, Usage: model.Usage{Output: 10}}
	line := append(strings.Split(prompt, "\n"), "")[round]
	switch name, input, isCall := strings.Cut(line, " {"); {
	case isCall:
		reply.Calls = []model.Call{{ID: "c", Name: name, Arguments: "{" + input}}
		return reply, nil
	case line == "stall":
		onText("thinking")
		<-ctx.Done()
		return model.Reply{}, ctx.Err()
	case line == "fail":
		return model.Reply{}, &model.Error{Message: "the key was refused"}
	case line == "refuse":
		reply.Stop = model.Refused
	case line == "ramble":
		reply.Stop = model.Length
	}
	last := r.Messages[len(r.Messages)-1].Text
	onText("heard: ")
	onText(last)
	reply.Text = "heard: " + last
	return reply, nil
}

// bed is a workspace and a store, which several servers can use in turn.
type bed struct {
	*hosttest.Bed
	t      *testing.T
	config acp.Config
}

func newBed(t *testing.T, archive string) *bed {
	t.Parallel()
	b := &bed{Bed: hosttest.New(t, archive), t: t}
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "basisd.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	b.config = acp.Config{Version: "1.2", Store: store, Log: hclog.NewNullLogger(), Root: folders.Canonical}
	b.config.Open = func(ctx context.Context, root string, servers []host.MCPServer) (*host.Workspace, error) {
		w, err := host.NewWorkspaceBuilder(root).WithRuntimeBuilder(b.Runtime.WithProvider(parrot{}).WithStore(store)).
			WithMCP(servers...).Open(ctx)
		if err == nil {
			go w.Watch(t.Context())
		}
		return w, err
	}
	return b
}

type message struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
	Error          *sdk.RequestError
}

// client is an editor, which keeps all that it is sent.
type client struct {
	*bed
	in     io.WriteCloser
	ended  chan struct{}
	lastID int

	mu    sync.Mutex
	heard []message
	taken int // how many updates have been rendered
	asked int // how many permission requests question has returned
}

func (b *bed) connect() *client {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	c := &client{bed: b, in: toServer, ended: make(chan struct{})}
	go func() {
		acp.Serve(context.Background(), b.config, in, out)
		_ = out.Close()
	}()
	go func() {
		defer close(c.ended)
		lines := bufio.NewScanner(fromServer)
		for lines.Buffer(nil, 16<<20); lines.Scan(); {
			m := decode[message](b.t, lines.Bytes())
			c.mu.Lock()
			c.heard = append(c.heard, m)
			c.mu.Unlock()
		}
	}()
	b.t.Cleanup(c.hangUp)
	return c
}

func decode[T any](t *testing.T, data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Errorf("%v in %.200s", err, data)
	}
	return value
}

func (c *client) hangUp() {
	_ = c.in.Close()
	<-c.ended
}

func (c *client) write(m object) {
	m["jsonrpc"] = "2.0"
	fmt.Fprintf(c.in, "%s\n", rawjson.Must(m))
}

func (c *client) start(method string, params any) int {
	c.lastID++
	c.write(object{"id": c.lastID, "method": method, "params": params})
	return c.lastID
}

func (c *client) all(wanted func(message) bool) []message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.heard), func(m message) bool { return !wanted(m) })
}

// await returns the message of a kind that comes after skip others.
func (c *client) await(what string, skip int, wanted func(message) bool) message {
	c.t.Helper()
	testkit.Eventually(c.t, what+" comes", func() bool { return len(c.all(wanted)) > skip })
	return c.all(wanted)[skip]
}

func (c *client) awaitUpdate(part string) message {
	c.t.Helper()
	return c.await(part, 0, func(m message) bool { return m.Method == "session/update" && strings.Contains(string(m.Params), part) })
}

func (c *client) answerTo(id any) message {
	c.t.Helper()
	return c.await("an answer", 0, func(m message) bool { return m.Method == "" && string(m.ID) == fmt.Sprint(id) })
}

func (c *client) result(id int) string {
	c.t.Helper()
	m := c.answerTo(id)
	if m.Error != nil {
		c.t.Fatal(m.Error)
	}
	return string(m.Result)
}

func (c *client) refused(id any, code int, parts ...string) {
	c.t.Helper()
	m := c.answerTo(id)
	if m.Error == nil || m.Error.Code != code {
		c.t.Fatalf("want error %d, got %v %s", code, m.Error, m.Result)
	}
	testkit.Contains(c.t, m.Error.Message, parts...)
}

func (c *client) newSession(servers ...object) string {
	c.t.Helper()
	result := c.result(c.start("session/new", object{"cwd": c.Dir, "mcpServers": servers}))
	return decode[struct{ SessionID string }](c.t, []byte(result)).SessionID
}

func (c *client) load(session string) int {
	return c.start("session/load", object{"sessionId": session, "cwd": c.Dir})
}

func (c *client) setMode(session, mode string) int {
	return c.start("session/set_mode", object{"sessionId": session, "modeId": mode})
}

func (c *client) say(session string, lines ...string) int {
	return c.start("session/prompt", object{"sessionId": session, "prompt": []object{{"type": "text", "text": strings.Join(lines, "\n")}}})
}

func (c *client) cancel(session string) {
	c.write(object{"method": "session/cancel", "params": object{"sessionId": session}})
}

// stops waits for a prompt to end, and returns the updates that led there.
func (c *client) stops(id int, reason string) string {
	c.t.Helper()
	testkit.Contains(c.t, c.result(id), `"stopReason":"`+reason+`"`)
	return c.updates()
}

func (c *client) turn(session string, lines ...string) string {
	c.t.Helper()
	return c.stops(c.say(session, lines...), "end_turn")
}

func isQuestion(m message) bool { return m.Method == "session/request_permission" }

func (c *client) question() message {
	c.t.Helper()
	c.asked++
	return c.await("a permission request", c.asked-1, isQuestion)
}

func (c *client) choose(question message, option string) {
	c.write(object{"id": question.ID, "result": object{"outcome": object{"outcome": "selected", "optionId": option}}})
}

// updates renders those that have come since it was last called, a line for each message or step of a call.
func (c *client) updates() string {
	var b strings.Builder
	all, speaking := c.all(func(m message) bool { return m.Method == "session/update" }), ""
	for _, m := range all[c.taken:] {
		u := decode[sdk.SessionNotification](c.t, m.Params).Update
		was := speaking
		speak := func(who string, content sdk.ContentBlock) {
			if speaking = who; was != who {
				b.WriteString("\n" + who + ": ")
			}
			b.WriteString(strings.TrimSuffix(content.Text.Text, "\n"))
		}
		switch speaking = ""; {
		case u.UserMessageChunk != nil:
			speak("user", u.UserMessageChunk.Content)
		case u.AgentMessageChunk != nil:
			speak("agent", u.AgentMessageChunk.Content)
		case u.AgentThoughtChunk != nil:
			speak("note", u.AgentThoughtChunk.Content)
		case u.ToolCall != nil:
			fmt.Fprintf(&b, "\n%s: %s %s", u.ToolCall.Kind, u.ToolCall.Title, u.ToolCall.RawInput)
			for _, l := range u.ToolCall.Locations {
				b.WriteString(" at " + l.Path)
			}
		case u.ToolCallUpdate != nil:
			status, _ := u.ToolCallUpdate.Status.Value()
			fmt.Fprintf(&b, "\n  %s", cmp.Or(status, "progress"))
			content, _ := u.ToolCallUpdate.Content.Value()
			for _, part := range content {
				fmt.Fprintf(&b, " %q", part.Content.Content.Text.Text)
			}
		default:
			speaking = was
		}
	}
	c.taken = len(all)
	return strings.ReplaceAll(strings.ReplaceAll(b.String(), c.Dir, "ROOT"), "`", "'")
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:%s\nwant:%s", got, want)
	}
}
