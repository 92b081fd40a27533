package loop_test

import (
	"context"
	"errors"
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

// cancelledRig has had one run, which was cancelled during its first reply, and is resumed from the store.
func cancelledRig(t *testing.T) *rig {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newRig(t, "", scripted(func(context.Context, model.Request) model.Reply {
		cancel()
		return says("done")
	}))
	report, _ := r.try(ctx, "delete it all")
	equal(t, report.Status, agent.Cancelled)
	var err error
	r.session, err = r.Resume(t.Context(), r.session.ID(), host.RunOptions{})
	must(t, err)
	return r
}

func TestTheModelIsToldThatAPromptWasCancelled(t *testing.T) {
	r := cancelledRig(t)
	r.send("just list it", agent.OK)
	testkit.Contains(t, r.last().Messages[1].Text, "The request above was cancelled", "just list it")
	r.send("thanks", agent.OK)
	equal(t, r.last().Messages[3].Text, "thanks")
}

func TestACancelledPromptThatIsTakenUpAgainStands(t *testing.T) {
	r := cancelledRig(t)
	r.send("", agent.OK)
	r.send("thanks", agent.OK)
	equal(t, strings.Contains(fmt.Sprint(r.last().Messages), "cancelled"), false)
}

func TestARosterNeedNotListReadResult(t *testing.T) {
	for want, offers := range map[string]roster.Roster{
		"big read_result": roster.Only("big"), "big": roster.Only("big").Hide("read_result"), "": roster.Only(),
	} {
		r := newRig(t, "", hosttest.Replying(calls("big"), calls(`read_result {"id": "x"}`), "done"))
		r.Builder = r.Builder.WithToolRoster(offers)
		r.with("big", func(context.Context) string { return strings.Repeat("x", 190_000) }).send("go", agent.OK)
		equal(t, offered(r.last()), want)
		if got := results(r.last()); want == "big read_result" {
			testkit.Contains(t, got[0], "read_result with")
			testkit.Contains(t, got[1], `there is no result "x"`)
		}
	}
}

func TestARefusalSaysWhy(t *testing.T) {
	for _, text := range []string{"", "I will"} {
		reply := says(text)
		reply.Stop, reply.Refusal = model.Refused, "it is malware"
		_, err := newRig(t, "", hosttest.Replying(reply)).try(t.Context(), "go")
		equal(t, errors.Is(err, agent.ErrRefused), true)
		testkit.Contains(t, fmt.Sprint(err), "it is malware")
	}
}
