package loop_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestARunTellsItsStoryAndStoresTheSame(t *testing.T) {
	r := newRig(t, `
-- a.txt --
the secret is swordfish
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: careful, when: "true", decision: ask, reason: careful}
  - {name: redact, event: post_tool_use, command: [echo, '{"decision": "replace", "output": "redacted"}']}
`, hosttest.Replying(calls(`read_file {"path": "a.txt"}`), "done"))
	var asked host.Approval
	r.prepare(host.RunOptions{Approver: func(_ context.Context, a host.Approval) (bool, error) { asked = a; return true, nil }})
	equal(t, r.send("go", agent.OK), agent.Report{Status: agent.OK, Text: "done", Usage: model.Usage{Input: 20, Output: 2}})

	var story []string
	for i, e := range r.events {
		story = append(story, string(e.Type))
		equal(t, e.Seq, int64(i+1))
	}
	equal(t, strings.Join(story, " "),
		"run_started assistant_message usage tool_started permission_requested permission_resolved tool_completed "+
			"assistant_delta assistant_message usage run_finished")
	equal(t, r.stored(), r.events)
	equal(t, results(r.last()), []string{"redacted"})
	equal(t, r.of(agent.ToolCompleted)[0].Output, "redacted")
	logged, id := r.Audit()[0], r.of(agent.ToolStarted)[0].CallID
	equal(t, []string{logged.ID, asked.CallID, logged.Session, logged.Agent}, []string{id, id, r.session.ID(), "basisd"})
}

func TestBadCallsAreAnsweredAndTheRunGoesOn(t *testing.T) {
	cut := calls(`list_files`, `write_file {"path": "half", "content": ""}`)
	cut.Stop = model.Length
	r := newRig(t, "", hosttest.Replying(
		calls(`read_file {"path": "a`, `read_file [1]`, `read_file {"path": "a", "path": "b"}`, `read_fil {}`, "a.b\x00 {}"), cut, "done"))
	r.send("go", agent.OK)
	got := results(r.last())
	for i, want := range []string{"JSON", "object", "path", `did you mean "read_file"`, "unknown tool", "empty", "limit on output"} {
		testkit.Contains(t, got[i], want)
	}
	equal(t, r.last().Messages[1].Calls[0].Arguments, `{"path": "a`)
	equal(t, len(r.Audit()), 6) // the call that was cut never got as far
	equal(t, r.stored(), r.events)
}

func TestReadsRunTogetherAndAWriteRunsAlone(t *testing.T) {
	r := newRig(t, "-- a --\nA\n-- b --\nB\n", hosttest.Replying(
		calls(`read_file {"path": "a"}`, `read_file {"path": "b"}`, `write_file {"path": "a", "content": "new"}`,
			`read_file {"path": "a"}`), "done"))
	second := make(chan struct{})
	r.onEvent = func(e agent.Event) {
		if strings.Contains(e.Output, "B") {
			close(second)
		}
	}
	r.Runtime = r.Runtime.WithInterceptor(hooks.Interceptor{Name: "order", Timeout: time.Minute,
		Func: func(_ context.Context, q hooks.Request) (hooks.Answer, error) {
			if string(q.Input) == `{"path":"a"}` {
				<-second // the first call cannot end before the second has
			}
			return hooks.Answer{Decision: hooks.Allow}, nil
		}})
	r.send("go", agent.OK)
	equal(t, results(r.last()), []string{"1\tA\n", "1\tB\n", "wrote 3 bytes to a\n", "1\tnew\n"})
}

func TestTheToolsAreListedAnewEachRound(t *testing.T) {
	r := newRig(t, "", hosttest.Replying(calls("grow"), calls("fresh"), "done"))
	r.with("grow", func(ctx context.Context) string {
		testkit.Write(t, r.Dir, "-- .basis/tools.yaml --\n{schema: 1, tools: {fresh: {description: d, command: [echo, hello]}}}")
		return fmt.Sprint(r.Reload(ctx))
	}).send("go", agent.OK)
	equal(t, strings.Contains(offered(r.Requests()[0]), "fresh"), false)
	testkit.Contains(t, offered(r.Requests()[1]), "fresh")
	equal(t, results(r.last()), []string{"<nil>", "hello\n"})
}

func TestALongResultCanBeReadWhole(t *testing.T) {
	long, read := strings.Repeat("é0123456789", 12_000)+"END", ""
	var r *rig
	r = newRig(t, "", scripted(func(_ context.Context, q model.Request) model.Reply {
		got := results(q)
		if len(got) == 0 {
			return calls("long")
		}
		text, _, _ := strings.Cut(got[len(got)-1], "\n[")
		if read += text; len(got[len(got)-1]) > 64<<10 || strings.HasSuffix(read, "END") {
			return says("done")
		}
		return calls(fmt.Sprintf(`read_result {"id": %q, "offset": %d}`, r.of(agent.ToolStarted)[0].CallID, len(read)))
	}))
	r.with("long", func(context.Context) string { return long }).send("go", agent.OK)
	testkit.Contains(t, results(r.last())[0], "bytes are left out here: read_result with", "END")
	equal(t, read == long && r.of(agent.ToolCompleted)[0].Output == long, true)
}

func TestAFullPageOfAFileArrivesWhole(t *testing.T) {
	r := newRig(t, "-- long --\n"+strings.Repeat("a line\n", 20_000), hosttest.Replying(calls(`read_file {"path": "long"}`), "done"))
	r.send("go", agent.OK)
	page := r.of(agent.ToolCompleted)[0].Output
	testkit.Contains(t, page, "go on with start=")
	equal(t, len(results(r.last())[0]), len(page))
}

func TestABoundEndsARunGracefully(t *testing.T) {
	for _, c := range []struct {
		budget   agent.Budget
		call     string
		by       agent.Bound
		outcomes string
	}{
		{agent.Budget{ToolCalls: 3}, "quick", agent.ToolBudget, "ok ok ok skipped"},
		{agent.Budget{Tokens: 20}, "quick", agent.TokenBudget, "ok ok ok ok"},
		{agent.Budget{Steps: 1}, "quick", agent.MaxSteps, "ok ok"},
		{agent.Budget{Time: time.Second}, `execute {"argv": ["sleep", "600"]}`, agent.Deadline, "interrupted skipped"},
	} {
		t.Run(string(c.by), func(t *testing.T) {
			r := newRig(t, "", scripted(func(_ context.Context, q model.Request) model.Reply {
				if q.Messages[len(q.Messages)-1].Text == "enough" {
					return says("fine")
				}
				return calls(c.call, c.call)
			}))
			r.with("quick", func(context.Context) string { return "x" }).prepare(host.RunOptions{Budget: c.budget})
			report, err := r.try(t.Context(), "go")
			must(t, err)
			equal(t, []any{report.Status, report.StoppedBy, strings.Join(r.outcomes(), " ")}, []any{agent.Stopped, c.by, c.outcomes})
			r.send("enough", agent.OK) // each run has the budget afresh, and the history is sound
		})
	}
}

func TestCancellingAndClosingEndARun(t *testing.T) {
	for name, closing := range map[string]bool{"cancel": false, "close": true} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			var closed sync.WaitGroup
			r := newRig(t, "", hosttest.Replying(calls(`execute {"argv": ["sleep", "600"]}`)))
			r.onEvent = func(e agent.Event) {
				if e.Type == agent.ToolStarted && closing {
					closed.Go(func() { _ = r.Close() })
				} else if e.Type == agent.ToolStarted {
					cancel()
				}
			}
			_, err := r.try(ctx, "go")
			closed.Wait()
			cancel()
			equal(t, errors.Is(err, map[bool]error{false: context.Canceled, true: host.ErrClosed}[closing]), true)
			stored := r.stored()
			equal(t, []any{stored[len(stored)-1].Status, r.outcomes()}, []any{agent.Cancelled, []string{"interrupted"}})
		})
	}
}

func TestFailuresOfTheProvider(t *testing.T) {
	busy := &model.Error{Kind: model.Transient, Message: "busy", RetryAfter: 2 * time.Millisecond}
	refusal := says("")
	refusal.Stop = model.Refused
	for name, c := range map[string]struct {
		turns   []any
		retries int
		failure string
	}{
		"passing":      {[]any{busy, busy}, 2, ""},
		"lasting":      {[]any{busy, busy, busy, busy, busy}, 4, "busy (tried 5 times)"},
		"a long wait":  {[]any{&model.Error{Kind: model.Transient, Message: "busy", RetryAfter: time.Hour}}, 0, "a wait of 1h"},
		"permanent":    {[]any{&model.Error{Status: 401, Message: "a wrong key"}}, 0, "a wrong key"},
		"empty, once":  {[]any{" "}, 1, ""},
		"empty, twice": {[]any{"", ""}, 1, "reply was empty"},
		"refused":      {[]any{refusal}, 0, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "", hosttest.Replying(append(c.turns, "done")...))
			report, err := r.try(t.Context(), "go")
			equal(t, len(r.of(agent.Retry)), c.retries)
			if c.turns[0] == busy {
				equal(t, r.of(agent.Retry)[0].WaitMS, int64(2))
			}
			if c.failure != "" {
				testkit.Contains(t, fmt.Sprint(err), c.failure)
				testkit.Contains(t, r.of(agent.RunFinished)[0].Error, c.failure)
				report = r.send("", agent.OK)
			}
			equal(t, []any{report.Text, r.last().Messages}, []any{"done", []model.Message{{Role: model.User, Text: "go"}}})
		})
	}
}

func TestASlowListenerLosesNothing(t *testing.T) {
	text := strings.Repeat("word ", 5000)
	r := newRig(t, "", hosttest.Replying(text))
	r.onEvent = func(agent.Event) { time.Sleep(10 * time.Millisecond) }
	r.send("go", agent.OK)
	heard := ""
	for _, e := range r.of(agent.AssistantDelta) {
		heard += e.Text
	}
	equal(t, heard == text, true)
}
