package mcpserver_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

// wire is a way to talk to a server: a transport, and an era of the protocol.
type wire struct {
	name   string
	http   bool
	modern bool // no handshake: every request says who is asking
	forms  bool // the client can put a question to its user
}

const oldVersion, modernVersion = "2025-06-18", "2026-07-28"

var (
	oldStdio    = wire{name: "stdio " + oldVersion}
	modernStdio = wire{name: "stdio " + modernVersion, modern: true}
	oldHTTP     = wire{name: "http " + oldVersion, http: true}
	modernHTTP  = wire{name: "http " + modernVersion, http: true, modern: true}
)

func onEveryWire(t *testing.T, test func(*testing.T, wire)) {
	for _, w := range []wire{oldStdio, modernStdio, oldHTTP, modernHTTP} {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

// client speaks raw JSON, where a library's client would round numbers and tidy schemas.
type client struct {
	wire
	t     *testing.T
	inbox chan string

	stdin  *os.File
	served chan error // what ServeStdio returned

	url, session string
	hangUp       context.CancelFunc // ends the latest HTTP request
	requests     sync.WaitGroup
}

// connect serves a workspace, and returns a client that may call its tools.
func (w wire) connect(t *testing.T, ws *host.Workspace) *client {
	if w.http {
		return w.dial(t, serveHTTP(t, nil, endpoint("/mcp", ws))+"/mcp")
	}
	c := pipeTo(t, ws)
	c.wire = w
	return c.greet()
}

func (w wire) dial(t *testing.T, url string) *client {
	c := &client{wire: w, t: t, inbox: make(chan string, 4096), url: url}
	t.Cleanup(c.requests.Wait)
	return c.greet()
}

// pipeTo serves a workspace over stdio, to a client that has said nothing yet.
func pipeTo(t *testing.T, ws *host.Workspace) *client {
	in, stdin, err := os.Pipe()
	must(t, err)
	stdout, out, err := os.Pipe()
	must(t, err)
	c := &client{t: t, inbox: make(chan string, 4096), stdin: stdin, served: make(chan error, 1)}
	var wg sync.WaitGroup
	wg.Go(func() {
		defer out.Close()
		c.served <- mcpserver.New(ws, "test").ServeStdio(t.Context(), in, out)
	})
	wg.Go(func() {
		defer close(c.inbox)
		c.receive(stdout)
	})
	t.Cleanup(func() {
		_, _ = stdin.Close(), in.Close()
		wg.Wait()
	})
	return c
}

func (w wire) capabilities() json.RawMessage {
	if w.forms {
		return json.RawMessage(`{"elicitation":{"form":{},"url":{}}}`)
	}
	return json.RawMessage("{}")
}

func (c *client) greet() *client {
	if !c.modern {
		c.send(`{"id":0,"method":"initialize","params":{"protocolVersion":"` + oldVersion + `","capabilities":` +
			string(c.capabilities()) + `,"clientInfo":{"name":"tester","version":"1"}}}`)
		c.expect(`{"id":0,"result":{"protocolVersion":"` + oldVersion +
			`","capabilities":{"tools":{"listChanged":true},"prompts":{"listChanged":true}}}}`)
		c.send(`{"method":"notifications/initialized"}`)
	}
	return c
}

// send adds what the wire requires of every message, and sends it.
func (c *client) send(message string) {
	var m struct {
		JSONRPC string                     `json:"jsonrpc"`
		ID      json.RawMessage            `json:"id,omitempty"`
		Method  string                     `json:"method"`
		Params  map[string]json.RawMessage `json:"params"`
	}
	m.JSONRPC, m.Params = "2.0", map[string]json.RawMessage{}
	must(c.t, json.Unmarshal([]byte(message), &m))
	if c.modern && m.ID != nil {
		meta := map[string]any{
			mcp.MetaKeyProtocolVersion:    modernVersion,
			mcp.MetaKeyClientInfo:         mcp.Implementation{Name: "tester", Version: "1"},
			mcp.MetaKeyClientCapabilities: c.capabilities(),
		}
		_ = json.Unmarshal(m.Params["_meta"], &meta) // there may be none
		m.Params["_meta"] = rawjson.Must(meta)
	}
	if line := string(rawjson.Must(m)); c.http {
		c.post(line, m.Method, strings.Trim(string(m.Params["name"])+string(m.Params["uri"]), `"`))
	} else {
		c.writeLine(line)
	}
}

func (c *client) call(id int, tool, input string) {
	c.send(fmt.Sprintf(`{"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, input))
}

func (c *client) writeLine(line string) {
	_, err := io.WriteString(c.stdin, line+"\n")
	must(c.t, err)
}

func (c *client) post(body, method, name string) {
	ctx, hangUp := context.WithCancel(c.t.Context())
	c.hangUp = hangUp
	r := newPost(ctx, c.t, c.url, body)
	if c.modern {
		r.Header.Set(mcp.HeaderProtocolVersion, modernVersion)
		r.Header.Set(mcp.HeaderMethod, method)
		r.Header.Set(mcp.HeaderName, name)
	} else {
		r.Header.Set(mcp.HeaderSessionID, c.session)
	}
	c.requests.Go(func() {
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			return // we hung up, or else expect will say what is missing
		}
		defer response.Body.Close()
		if method == "initialize" {
			c.session = response.Header.Get(mcp.HeaderSessionID)
		}
		c.receive(response.Body)
	})
}

// listen opens the stream on which an HTTP client that shook hands is notified.
func (c *client) listen() {
	r := newPost(c.t.Context(), c.t, c.url, "")
	r.Method = http.MethodGet
	r.Header.Set(mcp.HeaderSessionID, c.session)
	response, err := http.DefaultClient.Do(r)
	must(c.t, err)
	c.requests.Go(func() {
		defer response.Body.Close()
		c.receive(response.Body)
	})
}

// receive takes messages from lines of JSON, or from server-sent events.
func (c *client) receive(stream io.Reader) {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if line := lines.Text(); !c.http || line != "" && !strings.HasPrefix(line, "event:") {
			c.inbox <- strings.TrimPrefix(line, "data: ")
		}
	}
}

// next returns the next message, or "" once a stdio server has ended.
func (c *client) next() string {
	c.t.Helper()
	select {
	case message := <-c.inbox:
		return message
	case <-time.After(30 * time.Second):
		c.t.Fatal("gave up waiting for a message")
		return ""
	}
}

func (c *client) expect(pattern string) {
	c.t.Helper()
	expectJSON(c.t, c.next(), pattern)
}

// expectEnd closes a stdio server's input, and checks that it ends with nothing more to say.
func (c *client) expectEnd() {
	c.t.Helper()
	_ = c.stdin.Close()
	if message := c.next(); message != "" {
		c.t.Errorf("an unexpected message: %s", message)
	}
	must(c.t, <-c.served)
}
