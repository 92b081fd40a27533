package api_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestWhatEndsWorkIsNeverRefusedForLoad(t *testing.T) {
	s := start(t, playground)
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n{schema: 1, hooks: [{name: careful, when: 'true', decision: ask}]}")
	v := s.visitor()
	n := v.session(v.order(""))
	var calls sync.WaitGroup
	defer calls.Wait()
	for range 20 {
		calls.Go(func() { n.call("list_files", "{}") })
	}
	var waiting struct{ Approvals []tenancy.Approval }
	testkit.Eventually(t, "they all wait", func() bool {
		n.with(adminToken).get("/approvals").into(&waiting)
		return len(waiting.Approvals) == 20
	})
	n.call("list_files", "{}").has(429, "open to tools")
	n.get("/approvals").has(200, "careful")
	for range 20 {
		n.stream("")
	}
	n.get("/approvals").has(429)

	mcp := func(method, body string) answer {
		return n.do(method, "/mcp", body, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	}
	const cancellation = `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`
	mcp("POST", `{"jsonrpc": "2.0", "id": 1, "method": "ping", "Method": "notifications/cancelled"}`).has(429)
	mcp("POST", cancellation+strings.Repeat(" ", 4<<10)).has(429)
	mcp("POST", cancellation).lacks("over_limit")
	mcp("DELETE", "").lacks("over_limit")
	n.post("/cancel", "").has(200)
	n.post("/token", "").has(201)
	v.post("/keys", "").has(403) // for who is asking, and not for load
	v.do("DELETE", "", "").has(403)
	n.post("/approvals/"+waiting.Approvals[0].ID, `{"allow": false}`).has(200)
	n.do("DELETE", "", "").has(204)
}
