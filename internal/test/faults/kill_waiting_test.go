package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const (
	askAboutAll = "-- .basis/hooks.yaml --\n{schema: 1, hooks: [{name: careful, when: 'true', decision: ask}]}"
	devTenant   = "/v1/tenants/dev"
)

func startDev(t *testing.T, m testkit.Machine) dataServer {
	return startDataServer(t, m.Command(append([]string{"dev"}, dataServerFlags...)...), "")
}

func startDevSession(t *testing.T, m testkit.Machine) (s dataServer, session string) {
	s = startDev(t, m)
	made := s.expect(201, "POST", devTenant+"/sessions", fmt.Sprintf(`{"workspace": %q}`, m.Dir))
	return s, devTenant + "/sessions/" + jsonField(made, "session_id")
}

func TestACallThatWaitedWhenTheServerWasKilledIsClosedAndRecorded(t *testing.T) {
	m := testkit.NewMachine(t, askAboutAll)
	first, session := startDevSession(t, m)
	go first.ask("POST", session+"/tools/list_files", "{}")
	var waiting string
	testkit.Eventually(t, "the call waits", func() bool {
		waiting = first.expect(200, "GET", session+"/approvals", "")
		return strings.Contains(waiting, "careful")
	})
	first.kill()

	second := startDev(t, m)
	_, rest, _ := strings.Cut(waiting, `"id":"`)
	id, _, _ := strings.Cut(rest, `"`)
	testkit.Contains(t, second.expect(200, "GET", session+"/approvals", ""), `"approvals":[]`)
	second.expect(404, "POST", session+"/approvals/"+id, `{"allow": true}`)
	testkit.Eventually(t, "it is in the log", func() bool {
		return strings.Contains(second.expect(200, "GET", devTenant+"/calls", ""), id)
	})
	testkit.Contains(t, second.expect(200, "GET", devTenant+"/calls", ""), `"outcome":"interrupted"`, "it never ran")
	log, err := m.Command("log", "--json", "--tenant", "dev").Output()
	if err != nil || strings.Count(string(log), "\n") != 1 || strings.Contains(string(log), `"approval"`) {
		t.Errorf("the log is %s (%v)", log, err)
	}
}

func TestACallThatWaitedForAnMCPClientIsReplayedAsAQuestion(t *testing.T) {
	m := testkit.NewMachine(t, "-- .basis/tools.yaml --\n{schema: 1, tools: {nap: {description: d, command: [echo]}}}\n"+askAboutAll)
	server := m.Command("mcp")
	stdin, err := server.StdinPipe()
	must(t, err, server.Start())
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+
		`"capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}}`+"\n"+
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"nap","arguments":{}}}`)
	printed := func(args ...string) string {
		output, _ := m.Command(args...).Output()
		return string(output)
	}
	testkit.Eventually(t, "the call waits", func() bool { return strings.Contains(printed("log"), "running") })
	must(t, server.Process.Kill())
	_ = server.Wait()

	log := printed("log", "--json")
	if testkit.Contains(t, log, `"decision":"deny"`, `"outcome":"interrupted"`, "it never ran"); strings.Count(log, "\n") != 1 {
		t.Errorf("the log is %s", log)
	}
	testkit.Contains(t, printed("policy", "replay"), "1 call replayed: 0 would be decided differently. 0 skipped")
}

func TestARunsCallThatWaitedWhenTheServerWasKilledNeverRan(t *testing.T) {
	m := testkit.NewMachine(t, killRepo+askAboutAll)
	m.Env = append(m.Env, startMarkingModel(t)...)
	first, session := startDevSession(t, m)
	first.expect(202, "POST", session+"/messages", `{"text": "hello"}`)
	testkit.Eventually(t, "the call waits", func() bool {
		return strings.Contains(first.expect(200, "GET", session+"/events", ""), "permission_requested")
	})
	first.kill()

	second := startDev(t, m)
	testkit.Contains(t, second.expect(200, "GET", session+"/approvals", ""), `"approvals":[]`)
	events := second.expect(200, "GET", session+"/events", "")
	if testkit.Contains(t, events, "not run: the run was stopped while"); strings.Contains(events, "its effect") {
		t.Errorf("it may have run, by these events: %s", events)
	}
	testkit.Eventually(t, "it is in the log", func() bool {
		return strings.Contains(second.expect(200, "GET", devTenant+"/calls", ""), "it never ran")
	})
}
