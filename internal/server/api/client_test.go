package api_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// client is a key, and the path that its requests start with.
type client struct {
	*server
	key, path string
}

// request takes headers as names and values. Whatever Host it names, it goes to the test's own server.
func (c client) request(method, path string, body io.Reader, headers ...string) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute) // ends a test that has failed
	c.t.Cleanup(cancel)
	r, err := http.NewRequestWithContext(ctx, method, c.url+c.path+path, body)
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		r.Header.Set("Authorization", "Bearer "+c.key)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	return c.RoundTrip(r)
}

func (c client) upload(method, path string, body io.Reader, headers ...string) answer {
	a := answer{t: c.t, request: fmt.Sprintf("%s %.200s %q", method, c.path+path, headers)}
	response, err := c.request(method, path, body, headers...)
	if err != nil {
		a.body = err.Error()
		return a
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	a.status, a.header, a.body = response.StatusCode, response.Header, string(text)
	return a
}

func (c client) do(method, path, body string, headers ...string) answer {
	return c.upload(method, path, strings.NewReader(body), headers...)
}

func (c client) get(path string, headers ...string) answer { return c.do("GET", path, "", headers...) }
func (c client) post(path, body string) answer             { return c.do("POST", path, body) }

func (c client) with(key string) client {
	c.key = key
	return c
}

type answer struct {
	t             *testing.T
	request, body string
	status        int
	header        http.Header
}

func (a answer) has(status int, parts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("%s: status %d, want %d: %.500s", a.request, a.status, status, a.body)
	}
	testkit.Contains(a.t, a.body, parts...)
	return a
}

func (a answer) lacks(parts ...string) answer {
	a.t.Helper()
	for _, part := range parts {
		if strings.Contains(a.body, part) {
			a.t.Errorf("%s: found %q in %.1000s", a.request, part, a.body)
		}
	}
	return a
}

func (a answer) into(value any) {
	a.t.Helper()
	must(a.t, json.Unmarshal([]byte(a.body), value))
}

func (a answer) text(key string) string {
	a.t.Helper()
	var object map[string]any
	a.into(&object)
	text, _ := object[key].(string)
	return text
}

type session struct {
	client
	id, token, mcpURL string
}

func (c client) order(workspace string) answer {
	return c.post("/sessions", string(rawjson.Must(map[string]string{"workspace": workspace})))
}

// open makes a session on the source.
func (c client) open() session {
	c.t.Helper()
	return c.session(c.order(c.source))
}

func (c client) session(made answer) session {
	c.t.Helper()
	id := made.has(201).text("session_id")
	if id == "" {
		c.t.FailNow()
	}
	c.path += "/sessions/" + id
	return session{c, id, made.text("mcp_token"), made.text("mcp_url")}
}

func (n session) call(tool, input string) answer { return n.post("/tools/"+tool, input) }

func (n session) send(text string) answer {
	return n.post("/messages", string(rawjson.Must(map[string]string{"text": text})))
}

// run makes one, and returns its last event.
func (n session) run(text string) agent.Event {
	n.t.Helper()
	var now struct{ Seq int }
	n.get("").into(&now)
	events := n.stream(fmt.Sprint(now.Seq))
	defer events.close()
	n.send(text).has(202)
	return events.until(agent.RunFinished)
}

// stream is server-sent events.
type stream struct {
	t     *testing.T
	lines *bufio.Reader
	close func()
	seen  []agent.Event
}

func (n session) stream(lastEventID string) *stream { return n.follow("/stream", lastEventID) }

func (n session) follow(path, lastEventID string) *stream {
	n.t.Helper()
	//nolint:bodyclose // the stream has it, until it is closed or the test ends
	response, err := n.request("GET", path, nil, "Last-Event-ID", lastEventID)
	must(n.t, err)
	equal(n.t, response.StatusCode, 200)
	return &stream{t: n.t, lines: bufio.NewReader(response.Body), close: func() { _ = response.Body.Close() }}
}

// until reads up to an event of that type or, with none, of any.
func (s *stream) until(wanted agent.EventType) agent.Event {
	s.t.Helper()
	for frame := ""; ; {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			s.t.Fatalf("waiting for %s: %v", wanted, err)
		}
		data, ok := strings.CutPrefix(line, "data: ")
		if frame += line; !ok {
			continue
		}
		var e agent.Event
		must(s.t, json.Unmarshal([]byte(data), &e), described().validate("/components/schemas/Event", []byte(data)))
		testkit.Contains(s.t, frame, fmt.Sprintf("id: %d\nevent: %s\n", e.Seq, e.Type))
		if s.seen, frame = append(s.seen, e), ""; e.Type == cmp.Or(wanted, e.Type) {
			return e
		}
	}
}

// ends waits for the server to end the stream in good order.
func (s *stream) ends() {
	s.t.Helper()
	_, err := io.Copy(io.Discard, s.lines)
	must(s.t, err)
}
