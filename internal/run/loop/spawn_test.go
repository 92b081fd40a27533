package loop_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/roster"
)

func TestASubagentHoldsNoMoreThanItsParent(t *testing.T) {
	r := newRig(t, `
-- AGENTS.md --
House rules.
-- .basis/hooks.yaml --
{schema: 1, hooks: [{name: no-writes, tools: [write_file], when: "true"}]}
`, hosttest.Replying(
		calls(`spawn {"task": "dig", "role": "A digger."}`),
		calls(`execute {"argv": ["true"]}`, `search {"pattern": "x"}`, `list_files`, `write_file {"path": "x", "content": ""}`, `own`),
		"dug", "done"))
	r.Builder = r.Builder.WithShell(false).WithToolRoster(roster.Hide("search"))
	r.with("own", func(context.Context) string { return "x" })
	r.prepare(host.RunOptions{Offers: func(t host.ToolInfo) bool { return t.Name != "list_files" }})
	equal(t, r.send("go", agent.OK).Usage, model.Usage{Input: 40, Output: 4})

	parent, child := r.Requests()[0], r.Requests()[1]
	equal(t, child.Messages, []model.Message{{Role: model.User, Text: "dig"}})
	equal(t, []string{offered(parent), offered(child)}, []string{"edit_file own read_file read_result spawn write_file", offered(parent)})
	testkit.Contains(t, child.System, "House rules.", "A digger.")
	equal(t, r.outcomes(), []string{"unknown", "unknown", "unknown", "denied", "ok", "ok"})
	equal(t, results(r.last()), []string{"dug"})
	equal(t, *r.of(agent.AgentFinished)[0].Usage, model.Usage{Input: 20, Output: 2})
	equal(t, r.Audit()[1].Agent, "basisd/1")
}

func TestSubagentsNestTwoDeep(t *testing.T) {
	r := newRig(t, "", scripted(func(_ context.Context, q model.Request) model.Reply {
		if got := results(q); len(got) > 0 {
			return says("(" + got[0] + ")")
		}
		return calls(`spawn {"task": "deeper"}`)
	}))
	equal(t, r.send("go", agent.OK).Text, `(((unknown tool "spawn")))`)
	equal(t, strings.Contains(offered(r.Requests()[2]), "spawn"), false)
}

func TestSubagentsShareTheirParentsBudget(t *testing.T) {
	r := newRig(t, "", scripted(func(_ context.Context, q model.Request) model.Reply {
		if q.Messages[0].Text == "go" {
			return calls(`spawn {"task": "a"}`, `spawn {"task": "b"}`)
		}
		return calls("list_files")
	}))
	report := r.prepare(host.RunOptions{Budget: agent.Budget{ToolCalls: 7}}).send("go", agent.Stopped)
	equal(t, []any{report.StoppedBy, len(r.Audit())}, []any{agent.ToolBudget, 7})
	equal(t, r.stored(), r.events)
}

func TestOnlyARunKnowsOfItsOwnTools(t *testing.T) {
	r := newRig(t, "", hosttest.Replying()).prepare(host.RunOptions{})
	equal(t, r.Want(host.Unknown, "spawn", `{"task": "x"}`), `unknown tool "spawn"`)
	equal(t, strings.Contains(fmt.Sprint(r.Tools(t.Context())), "read_result"), false)
}
