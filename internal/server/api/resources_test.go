package api_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/test/testkit"
)

// withLibrary starts a server whose operator bridges an MCP server. That one does not start in a copy that has the file "broken".
func withLibrary(t *testing.T) *server {
	s := start(t)
	script := fmt.Sprintf("if [ -e broken ]; then echo swordfish >&2; exit 1; fi; exec '%s' testserver", testkit.Command("testserver")[0])
	testkit.Write(t, s.service.ConfigDir, fmt.Sprintf(`
-- mcp.json --
{"mcpServers": {"wiki": {"command": "sh", "args": ["-c", %q], "env": {"LIBRARY": "wiki"}}}}
-- hooks.yaml --
{schema: 1, hooks: [{name: private, tools: [mcp__wiki__resources.read], when: 'input.uri == "wiki://payroll"', reason: Not that.}]}
`, script))
	return s
}

// rpc makes a request of the newest revision, whose params are these members.
func (n session) rpc(method, name, members string) answer {
	n.t.Helper()
	body, headers := modernRequest(method, name, members)
	return n.do("POST", "/mcp", body, headers...)
}

func modernRequest(method, name, members string) (body string, headers []string) {
	const format = `{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s "_meta": {"io.modelcontextprotocol/protocolVersion": %q,
		"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}}}`
	return fmt.Sprintf(format, method, members, modern),
		[]string{"Content-Type", "application/json", "Mcp-Protocol-Version", modern, "Mcp-Method", method, "Mcp-Name", name}
}

func (n session) read(uri string) answer {
	n.t.Helper()
	return n.rpc("resources/read", uri, fmt.Sprintf(`"uri": %q,`, uri))
}

func TestATenantReadsResourcesUnderThePolicy(t *testing.T) {
	acme := withLibrary(t).tenant("acme", "")
	for _, version := range []string{legacy, modern} {
		n := acme.open()
		n.read("wiki://payroll").has(200, "Not that.").lacks("wiki has")
		c := n.mcp(version)
		list, err := c.ListResources(t.Context(), mcp.ListResourcesRequest{})
		must(t, err)
		read, err := c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: list.Resources[0].URI}})
		must(t, err)
		testkit.Contains(t, fmt.Sprint(read.Contents), "shared://docs/a", "wiki has")
		equal(t, acme.pages("/calls?session="+n.id, "tool"), []string{"mcp__wiki__resources.read", "mcp__wiki__resources.read"})
		equal(t, acme.pages("/calls?session="+n.id, "outcome"), []string{"ok", "denied"})

		// A modern call would have to wait here between its requests, where no limit counts it.
		want := map[string]string{legacy: `"action":"accept"`, modern: "cannot show a form"}[version]
		const form = `{"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}`
		testkit.Contains(t, callMCP(t.Context(), c, "mcp__wiki__ask", form), want)
		must(t, c.Close())
	}
}

func TestResourcesAreHeldToATenantsBudget(t *testing.T) {
	api.SetTenantBytes(t, 8<<20)
	s := withLibrary(t)
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n"+
		`{schema: 1, hooks: [{name: careful, tools: [mcp__wiki__resources.read], decision: ask, when: 'input.uri != "wiki://own"'}]}`)
	n := s.tenant("acme", "").open()
	underWay := make(chan answer)
	go func() { underWay <- n.read("wiki://" + strings.Repeat("x", 40_000)) }() // its answer has the URI twice
	waiting := n.awaitApprovals(1)

	hangUp := n.stall(http.MethodPost, "/tools/execute", large)
	n.read("wiki://own").has(429, "unread answers")
	s.tenant("other", "").open().read("wiki://own").has(200, "wiki has")
	n.post("/approvals/"+waiting[0].ID, `{"allow": true}`).has(200)
	(<-underWay).has(200, "the call ran", "was dropped").lacks("wiki has")
	hangUp()
	testkit.Eventually(t, "there is room again", func() bool { return n.read("wiki://own").status == 200 })
}

func TestAnUnreadListIsHeldToATenantsBudget(t *testing.T) {
	api.SetTenantBytes(t, 8<<20)
	s := withLibrary(t)
	n := s.tenant("acme", "").open()
	n.read("wiki://own").has(200, "wiki has")
	list := `[{"uri": "wiki://long", "name": "` + strings.Repeat("x", 12<<20) + `"}]`
	must(t, os.WriteFile(filepath.Join(s.files("tenants/*/work/*")[0], "wiki.resources"), []byte(list), 0o600))
	body, headers := modernRequest("resources/list", "", "")
	hangUp := n.stall(http.MethodPost, "/mcp", body, headers...)
	n.read("wiki://own").has(429, "unread answers")
	hangUp()
	testkit.Eventually(t, "there is room again", func() bool { return n.read("wiki://own").status == 200 })
}

func TestAnOperatorsServerFailsWithoutTellingACopyWhy(t *testing.T) {
	s := withLibrary(t)
	n := s.tenant("acme", "").open()
	n.read("wiki://own").has(200, "wiki has")
	must(t, os.WriteFile(filepath.Join(s.files("tenants/*/work/*")[0], "broken"), nil, 0o600))
	n.call("mcp__wiki__crash", "{}").has(200, "log says why").lacks("last words")

	const prompt = "mcp__wiki__greet.v2"
	for _, failed := range []answer{
		n.read("wiki://own"),
		n.rpc("prompts/get", prompt, `"name": "`+prompt+`",`),
		n.rpc("completion/complete", "", `"ref": {"type": "ref/prompt", "name": "`+prompt+`"}, "argument": {"name": "who", "value": ""},`),
	} {
		testkit.Contains(t, failed.body, "log says why")
		failed.lacks("swordfish", "last words", "exit", s.service.ConfigDir)
	}
	n.rpc("resources/list", "", "").has(200, `"resources":[]`).lacks("swordfish")
}
