package console_test

import (
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/questions"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestACallDeniedWithACodeIsApprovedInTheConsole(t *testing.T) {
	const files = "-- .basis/hooks.yaml --\n{schema: 1, hooks: [{name: doubt, when: 'true', decision: ask, reason: Look.}]}\n"
	var builder host.WorkspaceBuilder
	b := start(t, files, dev, func(c *setup) {
		c.Home.Waiting = questions.In(c.DataDir)
		builder = host.NewWorkspaceBuilder(c.Home.Root).WithRuntimeBuilder(c.Runtime.WithDataDir(c.DataDir)).WithApprovalCodes()
		_, _, err := c.Home.Waiting.Ask("key", questions.Question{Workspace: "/elsewhere", Tool: "another_workspace"})
		must(t, err)
	})
	w, err := builder.Open(t.Context())
	must(t, err)
	defer w.Close()
	write := func(want host.Outcome) {
		t.Helper()
		result, err := w.Call(t.Context(), host.Request{Agent: "<b>", Tool: "write_file", Input: []byte(`{"path": "a", "content": "x"}`)})
		if host.OutcomeOf(result, err) != want || (testkit.Read(b.home, "a") == "x") != (want == host.OK) {
			t.Fatalf("want %s, got %v, %v", want, result, err)
		}
	}
	for _, answer := range []string{"deny", "allow"} {
		write(host.Denied)
		page := b.get("/approvals").is(200, "Look.", "from <b>", "when the agent makes it again")
		page.lacks("another_workspace")
		b.post("/approvals/"+page.find(`code <code>(\w+)`), "answer", answer)
		b.get("/approvals").is(200, "Nothing is waiting")
	}
	write(host.OK)
}
