//go:build interop

package interop

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
)

// Both repositories declare a tool called test, and each has tools that the other lacks.
const (
	apiRepository = `
-- .basis/tools.yaml --
schema: 1
tools:
  test:
    description: Test one of the API's packages.
    input_schema: {type: object, properties: {pkg: {type: string}}, required: [pkg]}
    command: [echo, api tested, "{{input.pkg}}"]
  deploy:
    description: Deploy the API.
    input_schema: {type: object}
    command: [echo, deployed]
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: freeze, tools: [deploy], command: [./.basis/freeze]}
-- .basis/freeze --
#!/bin/sh
cat >/dev/null
echo '{"decision": "deny", "reason": "Not on a Friday."}'
`
	webRepository = `
-- .basis/tools.yaml --
schema: 1
tools:
  test:
    description: Test the site.
    input_schema: {type: object}
    command: [echo, web tested]
-- .basis/plugins.yaml --
schema: 1
plugins:
  todo: {command: [todo]}
`
)

var (
	apiTools = []string{"deploy", "test"}
	webTools = []string{"test", "todo_add", "todo_done", "todo_list"}

	frozen       = outcome{text: `denied by hook "freeze": Not on a Friday.`, code: "tool_is_error"}
	notFound     = outcome{code: "tool_not_found"}
	unauthorized = outcome{code: "auth_required"}
)

func TestOneProcessServesTwoRepositories(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		u := newUser(t)
		apiDir, webDir := u.repository(t, apiRepository), u.repository(t, webRepository)
		url := u.serve(t, nil, "api="+apiDir, "web="+webDir)
		api, web := u.overHTTP(era, url+"/mcp/api", ""), u.overHTTP(era, url+"/mcp/web", "")

		api.lists(t, apiTools...)
		api.calls(t, "test", `{"pkg": "auth"}`, outcome{text: "api tested auth\n"})
		api.calls(t, "deploy", `{}`, frozen)
		api.calls(t, "todo_list", `{}`, notFound)
		guess(t, url+"/mcp/api", "todo_list")

		web.lists(t, webTools...)
		web.calls(t, "test", `{}`, outcome{text: "web tested\n"})
		web.calls(t, "todo_add", `{"steps": ["ship"]}`, outcome{text: "1. [ ] ship\n"})
		web.calls(t, "todo_done", `{"step": 1}`, outcome{text: "1. [x] ship\n"}) // the plugin outlives a client
		web.calls(t, "deploy", `{}`, notFound)
		guess(t, url+"/mcp/web", "deploy")

		u.logged(t, apiDir, "test ok", "deploy denied", "todo_list unknown")
		u.logged(t, webDir, "test ok", "todo_add ok", "todo_done ok", "deploy unknown")
	})
}

func TestStdio(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		u := newUser(t)
		apiDir, webDir := u.repository(t, apiRepository), u.repository(t, webRepository)
		api, web := u.overStdio(era, apiDir), u.overStdio(era, webDir)

		api.lists(t, apiTools...)
		api.calls(t, "test", `{"pkg": "auth"}`, outcome{text: "api tested auth\n"})
		api.calls(t, "deploy", `{}`, frozen)

		web.lists(t, webTools...)
		web.calls(t, "todo_add", `{"steps": ["ship"]}`, outcome{text: "1. [ ] ship\n"})

		u.logged(t, apiDir, "test ok", "deploy denied")
		u.logged(t, webDir, "todo_add ok")
	})
}

func TestBearerTokens(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		u := newUser(t)
		apiDir, webDir := u.repository(t, apiRepository), u.repository(t, webRepository)
		tokens := []string{"BASIS_TOKEN=for-all", "BASIS_TOKEN_API=for-api", "BASIS_TOKEN_WEB=for-web"}
		url := u.serve(t, tokens, "api="+apiDir, "web="+webDir) + "/mcp/web"

		u.overHTTP(era, url, "").calls(t, "test", `{}`, unauthorized)
		u.overHTTP(era, url, "for-api").calls(t, "test", `{}`, unauthorized)
		u.overHTTP(era, url, "for-web").calls(t, "test", `{}`, outcome{text: "web tested\n"})
		u.overHTTP(era, url, "for-all").calls(t, "test", `{}`, outcome{text: "web tested\n"})

		u.logged(t, webDir, "test ok", "test ok")
	})
}

// guess checks that the server itself refuses a name. The inspector cannot
// show that, because it never sends a name that was not listed.
func guess(t *testing.T, url, tool string) {
	t.Helper()
	c, err := client.NewStreamableHttpClient(url)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		t.Fatal(err)
	}
	result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool}})
	if !errors.Is(err, mcp.ErrInvalidParams) {
		t.Errorf("guessing %s: got %+v and error %v, want an unknown tool", tool, result, err)
	}
}

// logged checks a workspace's whole audit log. Each call is given as "TOOL OUTCOME".
func (u user) logged(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for line := range bytes.Lines(u.basisd(t, "log", "--json", "-C", dir)) {
		var call struct{ Tool, Outcome string }
		if err := json.Unmarshal(line, &call); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		got = append(got, call.Tool+" "+call.Outcome)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("basisd log (-want +got):\n%s", diff)
	}
}
