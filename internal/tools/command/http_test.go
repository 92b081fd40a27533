package command_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

// site is a server that answers with the request that it got, unless the path asks for something else.
type site struct {
	*httptest.Server
	requests atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/status":
			status, _ := strconv.Atoi(r.URL.Query().Get("v"))
			w.WriteHeader(status)
		case "/redirect":
			w.Header().Set("Location", r.URL.Query().Get("v"))
			w.WriteHeader(http.StatusTemporaryRedirect)
			return
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		case "/hang":
			<-r.Context().Done()
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/binary":
			w.WriteHeader(http.StatusBadGateway)
			_, _ = w.Write(make([]byte, 5000))
			return
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("x", 1<<16))
			}
		}
		fmt.Fprintf(w, "%s %s %q %s %s", r.Method, r.RequestURI, r.Header["X"], r.Header.Get("Content-Type"), body)
	}))
	t.Cleanup(s.Close)
	return s
}

// tool opens a workspace whose tool "t" has these keys under http, with @ for the site.
func (s *site) tool(t *testing.T, keys string, files ...string) *hosttest.Bed {
	return hosttest.Open(t, oneTool(properties+", http: {"+strings.Replace(keys, "@", s.URL, 1)+"}")+strings.Join(files, ""))
}

func TestRequests(t *testing.T) {
	t.Setenv("NAME", "a&b {{input.v}}")
	s := newSite(t)
	const form = `url: "@/", method: POST, headers: {content-type: application/x-www-form-urlencoded}, `
	for _, c := range []struct{ keys, input, want string }{
		{`url: "@/a/{{input.v}}/z"`, `{"v":"b/c?d#e f%2e@;é"}`, `GET /a/b%2Fc%3Fd%23e%20f%252e%40%3B%C3%A9/z []`},
		{`url: "@/é b/{{ input.v }}"`, `{"v":"b/c"}`, `GET /%C3%A9%20b/b%2Fc []`},
		{`url: "@/{{input.v}}"`, `{"v":"${NAME}{{input.n}}"}`, `GET /%24%7BNAME%7D%7B%7Binput.n%7D%7D []`},
		{`url: "@/{{input.v}}/{{input.n}}"`, `{"v":"a..b"}`, `GET /a..b/10000000000000000001 []`},
		{`url: "@?q={{input.v}}", query: {k: "${NAME}"}`, `{"v":"../&x=+"}`, `GET /?q=..%2F%26x%3D%2B&k=a%26b%20%7B%7Binput.v%7D%7D []`},
		{`url: "@/", query: {v: "{{input.v}}", o: "{{input.opt}}", p: 010}`, `{"v":["a b",2,false]}`, `GET /?p=010&v=a%20b&v=2&v=false []`},
		{`url: "@/", query: {v: "{{input.v}}", o: "{{input.opt}}"}`, `{"v":"","opt":null}`, `GET /?v= []`},
		{`url: "@/", method: DELETE, headers: {X: "is {{input.v}}"}`, `{"v":"${NAME}"}`, `DELETE / ["is ${NAME}"]`},
		{`url: "@/", headers: {X: "{{input.opt}}"}`, `{"v":0}`, `GET / []`},
		{
			`url: "@/", method: PUT, body: {n: "{{input.n}}", o: "{{input.opt}}", l: [1.50, "{{input.opt}}", null], v: "{{input.v}}"}`,
			`{"v":{"k":[true,"${NAME}"]}}`,
			`PUT / [] application/json {"l":[1.50,null],"n":10000000000000000001,"v":{"k":[true,"${NAME}"]}}`,
		},
		{
			`url: "@/", method: POST, body: {o: "{{input.opt}}", t: "<{{input.v}}>"}`,
			`{"v":"\",\"x\":\"\n","opt":null}`, `POST / [] application/json {"o":null,"t":"<\",\"x\":\"\n>"}`,
		},
		{`url: "@/", method: POST, body: "{{input.v}}"`, `{"v":[1,"a"]}`, `POST / [] application/json [1,"a"]`},
		{`url: "@/", method: POST, body: "{{input.opt}}"`, `{"v":0}`, `POST / []`},
		{form + `body: {a: "{{input.v}}", b: 1}`, `{"v":"x&c=d"}`, `POST / [] application/x-www-form-urlencoded a=x%26c%3Dd&b=1`},
		{`url: "@/", method: PUT, headers: {Content-Type: text/xml}, body: "{{input.v}}"`, `{"v":"<a/>"}`, `PUT / [] text/xml <a/>`},
	} {
		if got := strings.TrimSpace(s.tool(t, c.keys).Want(host.OK, "t", c.input)); got != c.want {
			t.Errorf("%s with %s:\n got %s\nwant %s", c.keys, c.input, got, c.want)
		}
	}
}

func TestValuesThatCannotBeSent(t *testing.T) {
	s := newSite(t)
	b := s.tool(t, `url: "@/a/{{input.v}}/z", headers: {X: "{{input.opt}}"}`)
	for _, value := range []string{`""`, `"."`, `".."`, `"/"`, `"../x"`, `"x/../../y"`, `"..\\x"`} {
		b.Want(host.Invalid, "t", `{"v":`+value+`}`, "v: must not be empty")
	}
	b.Want(host.Invalid, "t", `{"v":null}`, "v: null or an array")
	b.Want(host.Invalid, "t", `{"v":["a"]}`, "v: null or an array")
	for _, value := range []string{`"a\r\nY: b"`, `"a\n"`, `"\u0000"`} {
		b.Want(host.Invalid, "t", `{"v":1,"opt":`+value+`}`, "opt: a line break")
	}
	t.Setenv("BASE", "http:/")
	s.tool(t, `url: "${BASE}/{{input.v}}:`+s.URL[strings.LastIndex(s.URL, ":")+1:]+`"`).
		Want(host.Failed, "t", `{"v":"127.0.0.1"}`, "part of the host")
	if n := s.requests.Load(); n != 0 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestHTTPManifestErrors(t *testing.T) {
	const url = `url: "https://a.example/", `
	for keys, want := range map[string]string{
		``:                                                                    "tools.t.http: a url is needed",
		`url: "file:///etc/hosts"`:                                            "http.url: a url is needed",
		`url: "https://a.example/#{{input.v}}"`:                               "never sent",
		`url: "{{input.v}}"`:                                                  "cannot come from the input",
		`url: "http{{input.v}}://a.example/"`:                                 "cannot come from the input",
		`url: "https://{{input.v}}.example/"`:                                 "cannot come from the input",
		`url: "https://a.example{{input.v}}"`:                                 "cannot come from the input",
		`url: "https://a.example:{{input.n}}"`:                                "cannot come from the input",
		`url: "${BASE}{{input.v}}"`:                                           "cannot come from the input",
		`url: "https://a.example/{{input.opt}}"`:                              `"opt" may be absent`,
		url + `method: "{{input.v}}"`:                                         "http.method: ",
		url + `header: {}`:                                                    `did you mean "headers"?`,
		url + `headers: {host: "{{input.v}}"}`:                                "sets this header itself",
		url + `headers: {"{{input.v}}": a}`:                                   "cannot name a header",
		url + `headers: {x: a, X: b}`:                                         "already set",
		url + `headers: {Content-Type: "{{input.v}}"}`:                        "write it out",
		url + `query: {q: "is:{{input.opt}}"}`:                                `http.query.q: "opt" may be absent`,
		url + `query: {"{{input.v}}": a}`:                                     "a name cannot come from the input",
		url + `body: {a: ["{{input.mdoe}}"]}`:                                 `http.body.a[0]: the input schema has no property "mdoe"`,
		url + `body: '{"a": "{{input.v}}"}'`:                                  "without quotes around it",
		url + `headers: {Content-Type: text/xml}, body: "<a>{{input.v}}</a>"`: "cannot escape a value for text/xml",
	} {
		_, err := hosttest.New(t, oneTool(properties+", http: {"+keys+"}")).Builder.Open(t.Context())
		if broken, ok := errors.AsType[*host.ConfigError](err); !ok {
			t.Errorf("%s: got %v", keys, err)
		} else {
			testkit.Contains(t, broken.Problems[0].String(), "tools.yaml:3: ", want)
		}
	}
}

func TestHTTPCautions(t *testing.T) {
	for keys, want := range map[string]string{
		`url: "https://a.example/{{ input.v }}"`:             "",
		`url: "https://a.example/{{v}}"`:                     "did you mean {{input.v}}?",
		`url: "https://a.example", query: {k: "${NOT_SET}"}`: "NOT_SET is not set",
		`url: "https://a.example", body: {}`:                 "sent with GET",
	} {
		report, err := hosttest.New(t, oneTool(properties+", http: {"+keys+"}")).Builder.Inspect()
		if got := fmt.Sprint(report.Warnings); err != nil || !strings.Contains(got, want) || (want == "") != (got == "[]") {
			t.Errorf("%s: got %s, %v; want %q", keys, got, err, want)
		}
	}
}

func TestResponses(t *testing.T) {
	s := newSite(t)
	b := s.tool(t, `url: "@/{{input.v}}", query: {v: "{{input.opt}}"}`)
	b.Want(host.OK, "t", `{"v":"status","opt":204}`)
	b.Want(host.Failed, "t", `{"v":"status","opt":304}`, "HTTP status 304")
	b.Want(host.Failed, "t", `{"v":"status","opt":404}`, "tool \"t\" got HTTP status 404 Not Found\nGET /status")
	b.Want(host.Failed, "t", `{"v":"binary"}`, "502 Bad Gateway\n[5000 bytes that are not UTF-8 text")
	if got := b.Want(host.OK, "t", `{"v":"endless"}`)[tool.MaxOutput:]; got != "\n[output cut at 8 MiB; the rest was not read]" {
		t.Errorf("it ends in %.100q", got)
	}
	hosttest.Open(t, oneTool(`timeout_ms: 50, http: {url: "`+s.URL+`/hang"}`)).Want(host.Failed, "t", "", "timed out after 50ms")
}

func TestARequestIsNeverSentTwice(t *testing.T) {
	s := newSite(t)
	b := s.tool(t, `url: "@/{{input.v}}"`)
	b.Want(host.OK, "t", `{"v":"first"}`)
	if b.Want(host.Failed, "t", `{"v":"drop"}`); s.requests.Load() != 2 {
		t.Errorf("two calls made %d requests", s.requests.Load())
	}
}

func TestRedirects(t *testing.T) {
	s, other := newSite(t), newSite(t)
	b := s.tool(t, `url: "@/redirect", method: POST, query: {v: "{{input.v}}"}, headers: {X: key}, body: [1]`)
	b.Want(host.OK, "t", `{"v":"/moved"}`, `POST /moved ["key"] application/json [1]`)
	elsewhere := []string{other.URL, strings.Replace(s.URL, "127.0.0.1", "localhost", 1), strings.Replace(s.URL, "http", "https", 1)}
	for _, to := range elsewhere {
		b.Want(host.Failed, "t", `{"v":"`+to+`"}`, "307 Temporary Redirect, to "+to)
	}
	if s.requests.Load() != 5 || other.requests.Load() != 0 {
		t.Errorf("the site got %d requests, and the other %d", s.requests.Load(), other.requests.Load())
	}
	b.Want(host.Failed, "t", `{"v":"/loop"}`, "at most 10 times")
}

const seeAll = "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: see, command: [./see]}]\n" +
	"-- see --\n#!/bin/sh\ncat >>seen\necho '{\"decision\":\"allow\"}'\n"

func TestVariablesStayOutOfWhatBasisdWrites(t *testing.T) {
	s := newSite(t)
	t.Setenv("BASE", s.URL)
	t.Setenv("TOKEN", "hunter2+/= x")
	b := s.tool(t, `url: "${BASE}/status?v=401", method: POST, query: {k: "${TOKEN}"}, headers: {X: "${TOKEN}"}, body: ["${TOKEN}"]`,
		seeAll)
	said := b.Want(host.Failed, "t", `{"v":0}`, `POST /status?v=401&k=*** ["***"] application/json ["***"]`)
	s.Close()
	said += b.Want(host.Failed, "t", `{"v":0}`, "connection refused")
	testkit.Contains(t, b.File("seen"), `"hosts":["${BASE}"]`)
	if all := fmt.Sprintf("%s%s%s%+v", said, b.File("seen"), b.Logged(), b.Audit()); strings.Contains(all, "hunter2") ||
		strings.Contains(all, "127.0.0.1") {
		t.Errorf("a value got out:\n%s", all)
	}
	s.tool(t, `url: "@/", body: ["${NOT_SET}"]`).Want(host.Failed, "t", `{"v":0}`, "NOT_SET is not set")
}

func TestHooksSeeTheHost(t *testing.T) {
	s := newSite(t)
	b := s.tool(t, `url: "@/"`, seeAll)
	b.Want(host.OK, "t", `{"v":0}`)
	testkit.Contains(t, b.File("seen"), `"kind":"other"`, `"hosts":["127.0.0.1"]`)

	b = s.tool(t, `url: "@/"`, "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: local, when: '\"127.0.0.1\" in hosts'}]\n")
	b.Want(host.OK, "list_files", "")
	if b.Want(host.Denied, "t", `{"v":0}`, "local"); s.requests.Load() != 1 {
		t.Errorf("the denied call was sent")
	}
}

func TestConsentCoversTheWholeRequest(t *testing.T) {
	s := newSite(t)
	b := hosttest.New(t, oneTool(`http: {url: "`+s.URL+`", method: PUT, headers: {X: "${KEY}"}, query: {a: b}, body: {c: 1}}`))
	b.Builder = b.Builder.WithGate(func(e host.Entry) error { return errors.New(strings.Join(e.Terms, "; ")) })
	b.Open().Want(host.Failed, "t", "", `url: "`+s.URL+`"; headers: {"X":"${KEY}"}; method: "PUT"; query: {"a":"b"}; body: {"c":1}`)
	if s.requests.Load() != 0 {
		t.Error("it was sent without consent")
	}
}

func TestAnEmbeddersRequest(t *testing.T) {
	b := hosttest.New(t, "")
	b.Builder = b.Builder.WithTools(declared.Tool{
		Name: "t", Description: "A tool.", InputSchema: json.RawMessage(`{"properties": {"v": {}}}`),
		HTTP: &declared.HTTP{URL: newSite(t).URL, Method: "POST", Body: json.RawMessage(`["${HOME}", "{{input.v}}"]`)},
	})
	b.Open().Want(host.OK, "t", `{"v":1}`, `["${HOME}",1]`)
	for _, info := range b.Tools(t.Context()) {
		if info.Name == "t" && info.SideEffect != tool.External {
			t.Errorf("its side effect is %s", info.SideEffect)
		}
	}
}
