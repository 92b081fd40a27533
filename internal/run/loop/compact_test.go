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
)

func filler(context.Context) string { return strings.Repeat("x", 400) }

func TestOldResultsAreElidedOnlyOnRequest(t *testing.T) {
	for keep, want := range map[int]string{0: "whole whole whole", 1: "elided whole whole"} { // one that is unread is never elided
		r := newRig(t, "", hosttest.Replying(calls("fill"), calls("fill", "fill"), "done")).with("fill", filler)
		r.Builder = r.Builder.WithCompaction(agent.Compaction{KeepResults: keep})
		r.send("go", agent.OK)
		var got []string
		for _, text := range results(r.last()) {
			got = append(got, map[bool]string{true: "whole", false: "elided"}[len(text) == 400])
		}
		equal(t, strings.Join(got, " "), want)
	}
}

func TestASummaryIsDueAtThreeQuartersOfTheWindow(t *testing.T) {
	for _, c := range []struct{ window, used, summaries int }{{8000, 5000, 0}, {8000, 6000, 1}, {0, 49_000, 0}, {0, 50_000, 1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			full := calls("fill", "fill")
			full.Usage.Input = c.used
			r := newRig(t, "", hosttest.Replying(calls("fill"), full, "a summary", "done", "again")).with("fill", filler)
			r.Known[0].ContextWindow = c.window
			r.send("the task", agent.OK)
			if equal(t, len(r.of(agent.CompactionCompleted)), c.summaries); c.summaries == 0 {
				return
			}
			sent := r.last().Messages
			testkit.Contains(t, sent[0].Text, "a summary", "the task")
			equal(t, len(sent), 4)
			equal(t, r.stored(), r.events)

			var err error
			r.session, err = r.Resume(t.Context(), r.session.ID(), host.RunOptions{})
			must(t, err)
			r.send("more", agent.OK)
			equal(t, r.last().Messages[:4], sent)
		})
	}
}

func TestAnOverflowIsAnsweredByOneSummary(t *testing.T) {
	overflow := &model.Error{Kind: model.Overflow, Message: "too long"}
	for want, last := range map[agent.Status]any{agent.OK: "done", agent.Failed: overflow} {
		r := newRig(t, "", hosttest.Replying(calls("fill"), calls("fill"), overflow, "a summary", last)).with("fill", filler)
		r.send("go", want)
		equal(t, []int{len(r.of(agent.CompactionCompleted)), len(r.Requests())}, []int{1, 5})
	}
}

func TestWhatIsUnreadIsNeverSummarisedAhead(t *testing.T) {
	big, paste := strings.Repeat("x", 50_000), strings.Repeat("y", 300_000)
	r := newRig(t, "", hosttest.Replying(calls("big", "big", "big", "big", "big"), "one", "a summary", "two"))
	r.with("big", func(context.Context) string { return big }).send("go", agent.OK)
	equal(t, strings.Join(results(r.last()), "") == strings.Repeat(big, 5), true)
	r.send(paste, agent.OK)
	equal(t, []any{len(r.of(agent.CompactionCompleted)), r.last().Messages[len(r.last().Messages)-1].Text == paste}, []any{1, true})
}

func TestAnOversizedPromptDoesNotEndAConversation(t *testing.T) {
	m := hosttest.Replying()
	m.Script = func(_ context.Context, q model.Request) (model.Reply, error) {
		if len(fmt.Sprint(q.Messages)) > 20_000 {
			return model.Reply{}, &model.Error{Kind: model.Overflow, Message: "too long"}
		}
		return says("fine"), nil
	}
	r := newRig(t, "", m)
	r.send(strings.Repeat("y", 400_000), agent.Failed)
	r.send("forget that", agent.OK)
}

func TestASummaryThatIsCutOffIsNotUsed(t *testing.T) {
	cut := says("The user")
	cut.Stop = model.Length
	for _, off := range []bool{false, true} {
		r := newRig(t, "",
			hosttest.Replying(calls(`spawn {"task": "t"}`), calls("fill"), calls("fill"), cut, "done", "done", "done")).with("fill", filler)
		r.Builder = r.Builder.WithCompaction(agent.Compaction{Threshold: 50, Off: off})
		r.send("go", agent.OK)
		notices := r.of(agent.Notice)
		equal(t, []any{len(r.of(agent.CompactionCompleted)), len(notices) > 0 && notices[0].Agent == "1"}, []any{0, !off})
	}
}
