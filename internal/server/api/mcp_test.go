package api_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
)

// The revisions of MCP: with sessions and a handshake, and with neither.
const legacy, modern = "2025-11-25", "2026-07-28"

// eager is a client's user who would say yes to anything.
type eager struct{}

func (eager) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept}}, nil
}

// mcp connects a real client, with the session's token.
func (n session) mcp(version string) *mcpclient.Client {
	n.t.Helper()
	wire, err := transport.NewStreamableHTTP(n.mcpURL, transport.WithHTTPBasicClient(&http.Client{Transport: n.server}),
		transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + n.token}))
	must(n.t, err)
	c := mcpclient.NewClient(wire, mcpclient.WithProtocolVersion(version), mcpclient.WithElicitationHandler(eager{}))
	must(n.t, c.Start(n.t.Context()))
	agreed, err := c.Initialize(n.t.Context(),
		mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "outsider", Version: "1"}}})
	must(n.t, err)
	equal(n.t, agreed.ProtocolVersion, version)
	return c
}

func callMCP(ctx context.Context, c *mcpclient.Client, name, input string) string {
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: json.RawMessage(input)}})
	if err != nil {
		return err.Error()
	}
	return mcp.GetTextFromContent(result.Content[0])
}

func TestAnOutsideAgentWorksInTheGovernedCopy(t *testing.T) {
	for _, version := range []string{legacy, modern} {
		t.Run(version, func(t *testing.T) {
			s := start(t, func(c *setup) { c.IdleAfter, c.Provider = 20*time.Millisecond, nil })
			acme := s.tenant("acme", "")
			n := acme.open()
			c := n.mcp(version)
			defer c.Close()
			list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
			must(t, err)
			equal(t, slices.ContainsFunc(list.Tools, func(tool mcp.Tool) bool { return tool.Name == "write_file" }), true)
			callMCP(t.Context(), c, "write_file", `{"path": "notes.txt", "content": "changed\n"}`)
			callMCP(t.Context(), c, "execute", `{"argv": ["sh", "-c", "rm -r .basis"]}`)

			s.awaitMetric("basisd_workspaces_open 0")
			testkit.Contains(t, callMCP(t.Context(), c, "read_file", `{"path": "notes.txt"}`), "changed")
			testkit.Contains(t, callMCP(t.Context(), c, "read_file", `{"path": ".env"}`), "Not that.")
			n.get("/diff").has(200, "-hello\n+changed", "deleted file")
			equal(t, testkit.Read(s.source, "notes.txt"), "hello\n")

			said := make(chan string)
			go func() { said <- callMCP(t.Context(), c, "write_file", `{"path": "guarded", "content": ""}`) }()
			var waiting struct{ Approvals []tenancy.Approval }
			testkit.Eventually(t, "the owner is asked, and not the client", func() bool {
				n.get("/approvals").into(&waiting)
				return len(waiting.Approvals) == 1
			})
			n.post("/approvals/"+waiting.Approvals[0].ID, `{"allow": false}`).has(200)
			testkit.Contains(t, <-said, "approval was refused")
			equal(t, acme.pages("/calls?session="+n.id, "outcome"), []string{"denied", "denied", "ok", "ok", "ok"})
		})
	}
}

func TestAnMCPReplyEscapesNoMarkup(t *testing.T) {
	n := start(t).tenant("acme", "").open()
	post := func(body string, headers ...string) answer {
		return n.do("POST", "/mcp", body, append(headers, "Content-Type", "application/json")...)
	}
	const opening = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "` + legacy + `"}}`
	const call = `{"jsonrpc": "2.0", "id": 2, "method": "tools/call",
		"params": {"name": "execute", "arguments": {"argv": ["echo", "<a>&"]}}}`
	id := post(opening).header.Get("Mcp-Session-Id")
	post(call, "Mcp-Session-Id", id).has(200, "<a>&").lacks("u003c")
}
