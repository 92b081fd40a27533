package console_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/console"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const adminToken = "the-admins-own-token"

const project = `
-- .basis/tools.yaml --
schema: 1
tools:
  greet:
    description: Say hello.
    input_schema: {type: object, properties: {name: {type: string}, times: {type: integer, default: 1}}, required: [name]}
    command: [echo, hello, "{{input.name}}", "{{input.times}}"]
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: careful, tools: [greet], when: 'input.name == "boss"', decision: ask, reason: Be polite.}
  - {name: files-only, tools: [write_file], when: '"guarded" in writes', decision: ask, reason: It is guarded.}
`

type setup struct {
	tenancy.Config
	api.Options
}

func dev(c *setup)        { c.Open = true }
func playground(c *setup) { c.Playground = true }

// browser is a client of a real server, with one cookie.
type browser struct {
	t       *testing.T
	service *tenancy.Service
	home    string
	url     string
	cookie  *http.Cookie
}

// start serves the console, in a home that holds the files. Its model repeats what it is told.
func start(t *testing.T, files string, changes ...func(*setup)) *browser {
	t.Helper()
	home := testkit.Dir(t, files)
	data, config := filepath.Join(home, "../data"), filepath.Join(home, "../config")
	runtime := host.NewRuntimeBuilder().WithLedger(audience.Scoped).WithConfigDir(config)
	builder := host.NewWorkspaceBuilder(home).WithRuntimeBuilder(runtime.WithDataDir(data))
	c := setup{Config: tenancy.Config{
		Policy: tenancy.Policy{Folders: true}, DataDir: data, ConfigDir: config, AdminToken: adminToken, IdleAfter: time.Hour,
		Sandbox: host.Sandbox{Kind: "none"}, Log: hclog.New(&hclog.LoggerOptions{Output: t.Output()}),
		Runtime: runtime, Workspace: host.NewWorkspaceBuilder,
		Home: &tenancy.Home{Root: home, Inspect: builder.Inspect, Open: builder.Open}, Model: model.Info{ID: "m1", Provider: "test"},
		Provider: &hosttest.Model{Script: func(_ context.Context, r model.Request) (model.Reply, error) {
			return hosttest.Says("You said " + r.Messages[len(r.Messages)-1].Text), nil
		}},
	}}
	for _, change := range changes {
		change(&c)
	}
	service, err := tenancy.Open(t.Context(), c.Config)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err, service.Start(t.Context()))
	server, served := api.New(service, c.Options), make(chan error)
	console.Mount(server, service)
	go func() { served <- api.Serve(t.Context(), listener, service, server, 0) }()
	t.Cleanup(func() { must(t, errors.Join(<-served, service.Close())) })
	return &browser{t: t, service: service, home: home, url: "http://" + listener.Addr().String()}
}

var must = testkit.Must

// tenant makes one, and signs in as it.
func (b browser) tenant(id string) *browser {
	b.t.Helper()
	key, err := b.service.CreateTenant(b.t.Context(), tenancy.Operator, id, tenancy.Settings{Roots: []string{b.home}})
	must(b.t, err)
	b.post("/sign-in", "key", key).is(200)
	return &b
}

func (b *browser) open(method, path, body string, headers ...string) *http.Response {
	b.t.Helper()
	r, err := http.NewRequestWithContext(b.t.Context(), method, b.url+path, strings.NewReader(body))
	must(b.t, err)
	r.Close = true
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if b.cookie != nil {
		r.AddCookie(b.cookie)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	must(b.t, err)
	if set := response.Cookies(); len(set) > 0 {
		b.cookie = set[0]
	}
	return response
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (b *browser) ask(method, path, body string, headers ...string) answer {
	b.t.Helper()
	response := b.open(method, path, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(b.t, err)
	return answer{b.t, response.StatusCode, response.Header, string(text)}
}

func (b *browser) get(path string) answer { return b.ask("GET", path, "") }

func (b *browser) post(path string, fields ...string) answer {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return b.ask("POST", path, form.Encode(), "Basisd-Console", "1")
}

var tags = regexp.MustCompile(`<[^>]*>`)

// text is what a reader would see.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(a.body, " "))), " ")
}

func (a answer) is(status int, parts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("status %d, want %d: %.500s", a.status, status, a.text())
	}
	testkit.Contains(a.t, a.text(), parts...)
	return a
}

func (a answer) lacks(parts ...string) {
	a.t.Helper()
	for _, part := range parts {
		if strings.Contains(a.body, part) {
			a.t.Errorf("%q is in: %.2000s", part, a.text())
		}
	}
}

func (a answer) find(pattern string) string {
	a.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(a.body)
	if match == nil {
		a.t.Fatalf("no %s in: %.2000s", pattern, a.body)
	}
	return match[1]
}

func (b *browser) await(path, text string) (a answer) {
	b.t.Helper()
	var pause time.Duration
	testkit.Eventually(b.t, path+" shows "+text, func() bool {
		time.Sleep(pause)
		pause = min(pause+10*time.Millisecond, 250*time.Millisecond) // or a long wait would spend a visitor's allowance of requests
		a = b.get(path)
		return strings.Contains(a.text(), text)
	})
	return a
}

// session starts one on the home's folder, and returns its id.
func (b *browser) session() string {
	b.t.Helper()
	return b.post("/sessions", "workspace", b.home).is(200).find(`"go":"/sessions/(\w+)"`)
}

type event struct{ id, name, html string }

// stream opens a page's. It ends with the test.
func (b *browser) stream(path string) (next func() event) {
	b.t.Helper()
	response := b.open("GET", path, "", "Accept", "text/event-stream")
	b.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func() (e event) {
		for {
			line, _ := lines.ReadString('\n')
			switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
			case "id":
				e.id = value
			case "event":
				e.name = value
			case "data":
				must(b.t, json.Unmarshal([]byte(value), &e.html))
			default:
				return e
			}
		}
	}
}
