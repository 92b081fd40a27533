package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestACallThatWaitedWhenTheServerWasKilledIsClosedAndRecorded(t *testing.T) {
	m := testkit.NewMachine(t, "-- .basis/hooks.yaml --\n{schema: 1, hooks: [{name: careful, when: 'true', decision: ask}]}")
	start := func() dataServer {
		return startDataServer(t, m.Command(append([]string{"dev"}, dataServerFlags...)...), "")
	}
	first := start()
	const tenant = "/v1/tenants/dev"
	made := first.expect(201, "POST", tenant+"/sessions", fmt.Sprintf(`{"workspace": %q}`, m.Dir))
	session := tenant + "/sessions/" + jsonField(made, "session_id")
	go first.ask("POST", session+"/tools/list_files", "{}")
	var waiting string
	testkit.Eventually(t, "the call waits", func() bool {
		waiting = first.expect(200, "GET", session+"/approvals", "")
		return strings.Contains(waiting, "careful")
	})
	first.kill()

	second := start()
	_, rest, _ := strings.Cut(waiting, `"id":"`)
	id, _, _ := strings.Cut(rest, `"`)
	testkit.Contains(t, second.expect(200, "GET", session+"/approvals", ""), `"approvals":[]`)
	second.expect(404, "POST", session+"/approvals/"+id, `{"allow": true}`)
	testkit.Eventually(t, "it is in the log", func() bool { return strings.Contains(second.expect(200, "GET", tenant+"/calls", ""), id) })
	testkit.Contains(t, second.expect(200, "GET", tenant+"/calls", ""), `"outcome":"interrupted"`, "it never ran")
}
