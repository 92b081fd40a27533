package api_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
)

// large is a call whose answer is more than a connection's buffers hold.
const large = `{"argv": ["seq", "1000000000000", "1000000500000"]}`

// stall makes a request whose answer has begun, and is never read: not even to hold it to openapi.yaml.
func (n session) stall(method, path, body string, headers ...string) (hangUp func()) {
	n.t.Helper()
	r, err := http.NewRequestWithContext(n.t.Context(), method, n.url+n.path+path, strings.NewReader(body))
	must(n.t, err)
	r.Header.Set("Authorization", "Bearer "+n.key)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	response, err := n.transport.RoundTrip(r)
	must(n.t, err)
	equal(n.t, response.StatusCode, 200)
	hangUp = func() { _ = response.Body.Close() }
	n.t.Cleanup(hangUp)
	return hangUp
}

func (n session) awaitApprovals(count int) []tenancy.Approval {
	n.t.Helper()
	var list struct{ Approvals []tenancy.Approval }
	testkit.Eventually(n.t, "the calls wait", func() bool {
		n.with(adminToken).get("/approvals").into(&list)
		return len(list.Approvals) == count
	})
	return list.Approvals
}

func TestLargeInputsThatWaitAreHeldToABudget(t *testing.T) {
	api.SetTenantBytes(t, 8<<20)
	s := start(t)
	n := s.tenant("acme", "").open()
	input := fmt.Sprintf(`{"path": "guarded", "content": "%s"}`, strings.Repeat("x", 1_000_000))
	ended := make(chan map[int]int, 1)
	go func() { ended <- together(2, func(int) answer { return n.call("write_file", input) }) }()
	waiting := n.awaitApprovals(2)

	n.call("write_file", input).has(429, "limit of 8 MiB")
	n.upload("POST", "/tools/write_file", io.MultiReader(strings.NewReader(input))).has(429) // of unknown length
	n.upload("POST", "/tools/list_files", io.MultiReader(strings.NewReader("{}"))).has(200)
	n.send(input).has(429)
	s.tenant("other", "").open().call("write_file", strings.Replace(input, "guarded", "free", 1)).has(200, `"outcome":"ok"`)
	n.get("/approvals").has(200, waiting[1].ID)
	for _, a := range waiting {
		n.post("/approvals/"+a.ID, `{"allow": true}`).has(200)
	}
	equal(t, <-ended, map[int]int{200: 2})
	testkit.Eventually(t, "there is room again", func() bool { return n.call("nothing", input).status == 200 })
}

func TestUnreadResultsAreHeldToABudget(t *testing.T) {
	api.SetTenantBytes(t, 8<<20)
	s := start(t)
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n"+
		`{schema: 1, hooks: [{name: careful, tools: [execute], when: '"99999" in input.argv', decision: ask}]}`)
	n := s.tenant("acme", "").open()
	const underWay = `{"argv": ["seq", "99999"]}`
	results, outsider := make(chan string, 2), n.mcp(modern)
	defer outsider.Close()
	go func() { results <- n.call("execute", underWay).body }()
	go func() { results <- callMCP(t.Context(), outsider, "execute", underWay) }()
	waiting := n.awaitApprovals(2)

	hangUp := n.stall(http.MethodPost, "/tools/execute", large)
	n.call("list_files", "{}").has(429, "unread answers")
	s.tenant("other", "").open().call("execute", large).has(200, "1000000500000")
	n.get("/approvals").has(200, "careful")
	for _, a := range waiting {
		n.post("/approvals/"+a.ID, `{"allow": true}`).has(200)
		testkit.Contains(t, <-results, "the call ran", "was dropped")
	}
	n.post("/cancel", "").has(200)
	hangUp()
	testkit.Eventually(t, "there is room again", func() bool { return n.call("list_files", "{}").status == 200 })
}

func TestUnreadEventsAreHeldToABudget(t *testing.T) {
	api.SetTenantBytes(t, 8<<20)
	n := start(t).tenant("acme", "").open()
	equal(t, n.run("execute "+large).Status, agent.OK)
	n.stall(http.MethodGet, "/stream", "")
	testkit.Eventually(t, "they count", func() bool { return n.call("list_files", "{}").status == 429 })
	n.do("DELETE", "", "").has(204)
}

func TestStalledReadersDoNotHoldATenantsDiffs(t *testing.T) {
	n := start(t).tenant("acme", "").open()
	n.call("execute", `{"argv": ["sh", "-c", "for f in a b c d; do seq 1000000000000 1000000200000 > $f; done"]}`).has(200)
	defer api.SetWriteTimeout(api.SetWriteTimeout(time.Hour))
	for range 3 {
		n.stall(http.MethodGet, "/diff", "")
	}
	n.get("/diff").has(200, "+1000000200000")
}
