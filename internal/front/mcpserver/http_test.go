package mcpserver_test

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
)

// knock is an attempt to start a session. Whatever Host it names, it goes to the test's own server.
type knock struct {
	path, host, origin, authorization string
	want                              int
}

func (k knock) try(t *testing.T, url string) {
	t.Helper()
	r := newPost(t.Context(), t, url+cmp.Or(k.path, "/mcp"),
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"`+oldVersion+`"}}`)
	r.Host = k.host
	r.Header.Set("Origin", k.origin)
	r.Header.Set("Authorization", k.authorization)
	response, err := http.DefaultClient.Do(r)
	must(t, err)
	defer response.Body.Close()
	if admitted := response.Header.Get(mcp.HeaderSessionID) != ""; response.StatusCode != k.want || admitted != (k.want == 200) {
		t.Errorf("%+v: status %d, with a session: %v", k, response.StatusCode, admitted)
	}
}

func TestHostAndOriginAreChecked(t *testing.T) {
	url := serveHTTP(t, []string{"tools.example"}, endpoint("/mcp", newSite(t).open("")))
	for _, k := range []knock{
		{want: 200},
		{path: "/mcp/", want: 200},
		{path: "/mcp/other", want: 404},

		{host: "localhost:8080", want: 200},
		{host: "[::1]:8080", want: 200},
		{host: "Tools.Example", want: 200},
		{host: "other.example", want: 403},
		{host: "localhost.other.example", want: 403},

		{origin: "http://localhost:6274", want: 200},
		{origin: "http://127.0.0.1:6274", want: 200},
		{origin: "https://tools.example", want: 200},
		{origin: "https://other.example", want: 403},
		{origin: "http://127.0.0.1.other.example", want: 403},
		{origin: "http://192.0.2.1", want: 403},
		{origin: "null", want: 403},
		{origin: "://", want: 403},
	} {
		k.try(t, url)
	}
}

func TestATokenOpensOnlyItsOwnWorkspace(t *testing.T) {
	s := newSite(t)
	url := serveHTTP(t, nil, endpoint("/mcp/api", s.open(""), "api-key", "all"), endpoint("/mcp/web", s.open(""), "web-key", "all"))
	for _, k := range []knock{
		{path: "/mcp/api", authorization: "Bearer api-key", want: 200},
		{path: "/mcp/web", authorization: "bearer all", want: 200},
		{path: "/mcp/web", authorization: "Bearer api-key", want: 401},
		{path: "/mcp/api", authorization: "Bearer api", want: 401},
		{path: "/mcp/api", authorization: "Basic api-key", want: 401},
		{path: "/mcp/api", authorization: "Bearer", want: 401},
		{path: "/mcp/api", want: 401},
		{path: "/mcp/absent", want: 401}, // not 404, which would tell a stranger which names exist
		{path: "/mcp/api", authorization: "Bearer api-key", origin: "https://other.example", want: 403},
	} {
		k.try(t, url)
	}
}

func TestTwoWorkspacesOnOneRuntimeKeepToTheirOwnTools(t *testing.T) {
	const files = `
-- .basis/tools.yaml --
schema: 1
tools:
  test: {description: Runs the tests., input_schema: {type: object}, command: [printf, "%[1]s passed"]}
  ship_%[1]s: {description: Ships it., input_schema: {type: object}, command: [printf, shipped]}
`
	s := newSite(t)
	url := serveHTTP(t, nil, endpoint("/mcp/api", s.open(fmt.Sprintf(files, "api"))),
		endpoint("/mcp/web", s.open(fmt.Sprintf(files, "web"))))
	for own, other := range map[string]string{"api": "web", "web": "api"} {
		for _, wire := range []wire{oldHTTP, modernHTTP} {
			c := wire.dial(t, url+"/mcp/"+own)
			c.send(`{"id":1,"method":"tools/list"}`)
			c.expect(`{"result":{"tools":[{"name":"ship_` + own + `"},{"name":"test"}]}}`)
			c.call(2, "test", "{}")
			c.expect(`{"result":{"content":[{"text":"` + own + ` passed"}]}}`)
			c.call(3, "ship_"+other, "{}")
			c.expect(`{"error":{"code":-32602,"message":"…unknown tool…"}}`)
			expectJSON(t, s.lastLogged(), `{"outcome":"unknown","reason":"…hidden…"}`)
		}
	}
}

func TestASessionThatHasEndedMakesNoCall(t *testing.T) {
	s := newSite(t)
	c := oldHTTP.connect(t, s.started(withPlugin))
	c.call(1, "echo", "{}")
	c.expect(`{"id":1,"result":{"content":[{"text":"{}"}]}}`)
	for _, step := range []struct {
		method, version string
		want            int
	}{{"POST", "1999-01-01", 400}, {"DELETE", oldVersion, 200}, {"POST", oldVersion, 404}} {
		r := newPost(t.Context(), t, c.url, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"pid"}}`)
		r.Method = step.method
		r.Header.Set(mcp.HeaderSessionID, c.session)
		r.Header.Set(mcp.HeaderProtocolVersion, step.version)
		response, err := http.DefaultClient.Do(r)
		must(t, err)
		if must(t, response.Body.Close()); response.StatusCode != step.want {
			t.Errorf("%+v: status %d", step, response.StatusCode)
		}
	}
	expectJSON(t, s.lastLogged(), `{"tool":"echo"}`)
}

func TestARunningCallIsNotRepeatedAndCanBeWithdrawnInAnyForm(t *testing.T) {
	w := newSite(t).started(withPlugin)
	c := oldHTTP.connect(t, w)
	c.call(1, "wait", "{}")
	awaitLine(t, w.Root(), "waiting")
	c.send(`{"id":1,"method":"tools/call","params":{"name":"pid","_meta":{"progressToken":1}}}`)
	c.expect(`{"error":{"message":"…still running…"}}`)

	r := newPost(t.Context(), t, c.url, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	r.ContentLength = -1 // so it is sent in chunks
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	r.Header.Set(mcp.HeaderSessionID, c.session)
	response, err := http.DefaultClient.Do(r)
	must(t, err)
	must(t, response.Body.Close())
	awaitLine(t, w.Root(), "cancelled")
}
