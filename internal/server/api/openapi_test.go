package api_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/santhosh-tekuri/jsonschema/v5"
	"gopkg.in/yaml.v3"
)

// description is openapi.yaml, ready to judge answers.
type description struct {
	operations map[string]map[string]any // each one's responses, by "METHOD /path"
	mux        *http.ServeMux

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

var described = sync.OnceValue(func() *description {
	var file map[string]any
	if err := yaml.Unmarshal([]byte(testkit.Read("openapi.yaml")), &file); err != nil {
		panic(err)
	}
	closeObjects(file)
	d := &description{operations: map[string]map[string]any{}, mux: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	d.compiler.AssertFormat = true
	if err := d.compiler.AddResource("mem://api", bytes.NewReader(rawjson.Must(file))); err != nil {
		panic(err)
	}
	for path, item := range file["paths"].(map[string]any) {
		for method, operation := range item.(map[string]any) {
			if name := strings.ToUpper(method) + " " + path; method != "parameters" {
				d.operations[name] = operation.(map[string]any)["responses"].(map[string]any)
				d.mux.Handle(name, http.NotFoundHandler())
			}
		}
	}
	return d
})

// closeObjects makes a key that the file does not describe an error, which for clients it must not be.
func closeObjects(node any) {
	if object, ok := node.(map[string]any); ok {
		for _, child := range object {
			closeObjects(child)
		}
		if object["required"] != nil && object["properties"] != nil {
			object["unevaluatedProperties"] = false
		}
	}
}

func (d *description) validate(pointer string, body []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var value any
	schema, err := d.compiler.Compile("mem://api#" + pointer)
	if err = cmp.Or(err, json.Unmarshal(body, &value)); err != nil {
		return err
	}
	if err := schema.Validate(value); err != nil {
		return fmt.Errorf("%#v\nin %.1000s", err, body) //nolint:errorlint // only %#v gives every cause
	}
	return nil
}

// judge holds an answer to its operation. What is no operation must be refused.
func (d *description) judge(operation string, r *http.Response) error {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var body []byte
	if kind == "application/json" {
		body, _ = io.ReadAll(r.Body)
		_ = r.Body.Close()
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	status := strconv.Itoa(r.StatusCode)
	if r.StatusCode == http.StatusServiceUnavailable && d.operations[operation][status] == nil {
		status = "5XX" // which would also excuse a 500, as no test may
	}
	response, _ := d.operations[operation][status].(map[string]any)
	content, _ := response["content"].(map[string]any)
	switch {
	case operation == "", response["$ref"] != nil:
		return d.validate("/components/schemas/Error", body)
	case response == nil:
		return fmt.Errorf("the status is not described: %s", body)
	case content == nil && r.ContentLength == 0, content["*/*"] != nil:
		return nil
	case content[kind] == nil:
		return fmt.Errorf("the type %q is not described", kind)
	case kind != "application/json":
		return nil
	}
	method, path, _ := strings.Cut(operation, " ")
	path = url.PathEscape(strings.ReplaceAll(path, "/", "~1"))
	return d.validate(fmt.Sprintf("/paths/%s/%s/responses/%s/content/application~1json/schema",
		path, strings.ToLower(method), status), body)
}

// RoundTrip is how every test's requests travel, so that every answer is held to openapi.yaml.
func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	_, operation := described().mux.Handler(r)
	if err := described().judge(operation, response); err != nil {
		s.t.Errorf("%s %.200s: %d: %v", r.Method, r.URL.Path, response.StatusCode, err)
	}
	if response.StatusCode < 300 {
		s.succeeded.Store(operation, true)
	}
	return response, nil
}

func TestTheFileHasTheServersOperations(t *testing.T) {
	served := append(api.Routes(), "GET /healthz", "GET /readyz", "GET /metrics")
	equal(t, slices.Sorted(maps.Keys(described().operations)), slices.Sorted(slices.Values(served)))
}

func TestEveryOperationWorksAsDescribed(t *testing.T) {
	s := start(t, playground, withFolders)
	s.as("").get("/v1/openapi.yaml").has(200, testkit.Read("openapi.yaml"))
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		s.as("").get(path).has(200)
	}
	s.as(s.visitor().key).get("/v1/bundles").has(200, "code-reviewer", "test-writer", "repo-explainer")
	s.admin.get("/v1/demos").has(200, "notes-api")

	acme := s.tenant("acme", "")
	s.admin.get("/v1/tenants").has(200, `"id":"acme"`)
	s.admin.do("PATCH", acme.path, `{"max_runs": 2}`).has(200, `"max_runs":2`, s.source)
	acme.key = acme.post("/keys", "").has(201).text("api_key")
	acme.get("").has(200, `"max_runs":2`, `"max_sessions":100`)

	n := acme.open()
	acme.get("/sessions").has(200, n.id)
	n.token = n.post("/token", "").has(201).text("mcp_token")
	n.get("/tools").has(200, `"name":"read_file"`)
	n.call("write_file", `{"path": "new.txt", "content": "fresh\n"}`).has(200, `"outcome":"ok"`)
	n.get("/diff").has(200, "+fresh")

	events := n.stream("")
	n.send(`write_file {"path": "guarded", "content": ""}`).has(202)
	call := events.until("permission_requested").CallID
	n.get("/approvals").has(200, call, `"hook":"careful"`)
	n.post("/approvals/"+call, `{"allow": true}`).has(200)
	events.until("run_finished")
	n.post("/cancel", "").has(200, `"cancelled":false`)
	n.get("").has(200, `"status":"ok"`, `"skipped":["node_modules"]`)
	n.get("/events").has(200, `"workspace_kind":"path"`, `"workspace":"`+s.source)
	n.get("/transcript").has(200, `"workspace_kind":"path"`, `"workspace":"`+s.source,
		`"role":"user"`, `"role":"tool"`, `"role":"assistant"`)
	acme.get("/usage").has(200, `"tokens":22`, `"sessions":1`, `"runs":0`)
	acme.get("/calls").has(200, `"tenant":"acme"`, `"session":"`+n.id)
	acme.with(acme.post("/ship-keys", "").has(201).text("api_key")).ship(shipment(t, "far")).has(200)
	acme.get("/calls?from=machines").has(200, `"id":"far"`)

	must(t, n.mcp(legacy).Close())
	n.follow("/mcp", "").close()
	n.do("DELETE", "", "").has(204)
	s.admin.do("DELETE", acme.path, "").has(204)

	for operation := range described().operations {
		if _, ok := s.succeeded.Load(operation); !ok {
			t.Errorf("%s was not exercised", operation)
		}
	}
}
