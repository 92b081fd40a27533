package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/tool"
)

// remembering has the tools test, edit and push, whose calls do what during says. Each open stands for another process.
type remembering struct {
	*testing.T
	builder host.WorkspaceBuilder
	data    string
	during  func(tool string) error
}

func newRemembering(t *testing.T, list string) *remembering {
	r := &remembering{T: t, data: t.TempDir(), during: func(string) error { return nil }}
	r.builder = host.NewWorkspaceBuilder(testkit.Dir(t, "-- .basis/hooks.yaml --\nschema: 1\nhooks:\n"+list)).
		WithRuntimeBuilder(host.NewRuntimeBuilder().WithDataDir(r.data))
	for _, name := range []string{"test", "edit", "push"} {
		r.builder = r.builder.WithTool(tool.Func(name, "d", func(context.Context, tool.Call, struct{}) (string, error) {
			return "", r.during(name)
		}))
	}
	return r
}

func (r *remembering) open() *host.Workspace {
	w, err := r.builder.Open(r.Context())
	testkit.Must(r, err)
	r.Cleanup(func() { _ = w.Close() })
	return w
}

// want makes a call, and checks its outcome and what its error says.
func (r *remembering) want(outcome host.Outcome, session, name string, said ...string) {
	r.Helper()
	result, err := r.open().Call(r.Context(), host.Request{Tool: name, Session: session})
	if got := host.OutcomeOf(result, err); got != outcome {
		r.Errorf("%s in %s: got %s (%v), want %s", name, session, got, err, outcome)
	}
	testkit.Contains(r, fmt.Sprint(err), said...)
}

const gate = `
  - {name: passed, event: post_tool_use, tools: [test], when: '!is_error', set: [tested], scope: workspace}
  - {name: edited, when: tool == "edit", clear: [tested], scope: workspace}
  - {name: test-first, when: 'tool == "push" && !("tested" in marks)', instead: test}
`

func TestAPushNeedsTestsThatSawTheLastEdit(t *testing.T) {
	r := newRemembering(t, gate)
	r.want(host.Denied, "a", "push", `Use the tool "test"`)
	r.want(host.OK, "a", "test")
	r.want(host.OK, "b", "push")
	r.want(host.OK, "b", "edit")
	r.want(host.Denied, "a", "push")

	r.during = func(string) error { return errors.New("it fails") }
	r.want(host.Failed, "a", "test")
	r.want(host.Denied, "a", "push")

	r.during = func(name string) error {
		if name == "test" {
			r.want(host.OK, "b", "edit")
		}
		return nil
	}
	r.want(host.OK, "a", "test")
	r.want(host.Denied, "a", "push")
}

func TestAnEditDuringAQuestionStillCounts(t *testing.T) {
	r := newRemembering(t, gate+`  - {name: sure, when: tool == "push", decision: ask}`)
	r.want(host.OK, "a", "test")
	r.builder = r.builder.WithApprover(func(context.Context, host.Approval) (bool, error) {
		r.want(host.OK, "b", "edit")
		return true, nil
	})
	r.want(host.Denied, "a", "push", "test-first")
}

func TestOnlyACallThatGoesAheadSetsAMarkAndOnlyInItsSession(t *testing.T) {
	r := newRemembering(t, `
  - {name: saw, when: tool != "push", set: [private]}
  - {name: watching, when: 'true', set: [private], mode: monitor}
  - {name: never, when: tool == "edit"}
  - {name: no-leak, when: 'tool == "push" && "private" in marks'}`)
	r.want(host.Denied, "a", "edit")
	_, err := r.open().Decide(t.Context(), host.Request{Tool: "test", Session: "a"})
	testkit.Must(t, err)
	r.want(host.OK, "a", "push")
	r.want(host.OK, "a", "push")
	r.want(host.OK, "a", "test")
	r.want(host.Denied, "a", "push")
	r.want(host.OK, "b", "push")
}

func TestALimitIsExactAmongProcessesAndCalls(t *testing.T) {
	for _, decision := range []string{"deny", "ask"} {
		r := newRemembering(t, `  - {name: cap, when: 'true', limit: {calls: 10, per: 1h}, scope: workspace, decision: `+decision+`}`)
		var ran, asked atomic.Int32
		r.during = func(string) error { ran.Add(1); return nil }
		r.builder = r.builder.WithApprover(func(context.Context, host.Approval) (bool, error) { asked.Add(1); return false, nil })
		var all sync.WaitGroup
		for i := range 4 {
			w := r.open()
			for range 20 {
				all.Go(func() { _, _ = w.Call(t.Context(), host.Request{Tool: "push", Session: fmt.Sprint(i)}) })
			}
		}
		if all.Wait(); ran.Load() != 10 || decision == "ask" && asked.Load() != 70 {
			t.Errorf("with %s, %d ran and %d were asked about", decision, ran.Load(), asked.Load())
		}
		r.want(host.Denied, "new", "push", "The limit of 10 calls in 1h is reached")
	}
}

func TestRepeatsAreThoseInARow(t *testing.T) {
	r := newRemembering(t, `  - {name: stuck, when: repeats >= 2}`)
	r.want(host.OK, "a", "test")
	r.want(host.OK, "a", "test")
	r.want(host.OK, "b", "test")
	r.want(host.Denied, "a", "test")
	r.want(host.OK, "a", "edit")
	r.want(host.OK, "a", "test")
}

func TestAYesIsRememberedAndANoIsNot(t *testing.T) {
	r := newRemembering(t, `  - {name: once, when: 'true', decision: ask, remember: session}`)
	answers := []bool{false, true, false}
	r.builder = r.builder.WithApprover(func(context.Context, host.Approval) (yes bool, _ error) {
		yes, answers = answers[0], answers[1:]
		return yes, nil
	})
	r.want(host.Denied, "a", "push")
	r.want(host.OK, "a", "push")
	r.want(host.OK, "a", "edit")
	r.want(host.Denied, "b", "push")
}

// Only its result shows that the agent's user said yes.
func TestAnAgentsOwnQuestionChangesNothingUntilItHasRun(t *testing.T) {
	r := newRemembering(t, `  - {name: once, when: tool == "Bash", decision: ask, remember: session, set: [installed]}`)
	request := host.Request{Tool: "Bash", Session: "a", Foreign: &host.Foreign{CanAsk: true}}
	for i, step := range []struct {
		decision hooks.Decision
		marks    int
		result   *tool.Result
	}{{hooks.Ask, 0, nil}, {hooks.Ask, 0, new(tool.Errorf("refused?"))}, {hooks.Ask, 1, new(tool.Text("ran"))}, {hooks.Allow, 1, nil}} {
		v, err := r.open().Delegate(t.Context(), request)
		if err != nil || v.Decision != step.decision || len(v.Marks) != step.marks {
			t.Errorf("call %d: %s, with the marks %q: %v", i, v.Decision, v.Marks, err)
		}
		if step.result != nil {
			_, _, err = r.open().Review(t.Context(), request, *step.result)
			testkit.Must(t, err)
		}
	}
}

func TestARefusalIsNotTakenForAYesWhenTheSameCallLaterRunsUnasked(t *testing.T) {
	r := newRemembering(t, `
  - {name: alarm, when: tool == "edit", set: [wary]}
  - {name: calm, when: tool == "test", clear: [wary]}
  - {name: once, when: 'tool == "Bash" && "wary" in marks', decision: ask, remember: session}`)
	w, request := r.open(), host.Request{Tool: "Bash", Session: "a", Foreign: &host.Foreign{CanAsk: true}}
	after := func(tool string, want hooks.Decision) {
		t.Helper()
		r.want(host.OK, "a", tool)
		if v, err := w.Delegate(t.Context(), request); err != nil || v.Decision != want {
			t.Errorf("after %s: got %s (%v), want %s", tool, v.Decision, err, want)
		}
	}
	after("edit", hooks.Ask) // the user says no, so there is no result
	after("test", hooks.Allow)
	_, _, err := w.Review(t.Context(), request, tool.Text("ran"))
	testkit.Must(t, err)
	after("edit", hooks.Ask)
}

func TestLimitsOfOneNameInTwoFilesCountApart(t *testing.T) {
	r := newRemembering(t, `  - {name: cap, when: 'true', limit: {calls: 9, per: 1h}}`)
	config := testkit.Dir(t, "-- hooks.yaml --\n{schema: 1, hooks: [{name: cap, when: 'true', limit: {calls: 2, per: 1h}}]}")
	r.builder = r.builder.WithRuntimeBuilder(host.NewRuntimeBuilder().WithDataDir(r.data).WithConfigDir(config))
	r.want(host.OK, "a", "push")
	r.want(host.OK, "a", "push")
	r.want(host.Denied, "a", "push", "The limit of 2 calls")
}

func TestStateThatCannotBeReadFailsOnlyTheRulesThatNeedIt(t *testing.T) {
	r := newRemembering(t, `
  - {name: strict, tools: [push], when: '"private" in marks'}
  - {name: loose, tools: [edit], when: 'true', set: [x], on_failure: allow}
  - {name: program, tools: [test], command: [echo, '{"decision": "allow"}']}`)
	r.want(host.OK, "a", "push")
	files, _ := filepath.Glob(r.data + "/state/*-*.json")
	for damage, want := range map[string]string{"{": "is damaged", `{"v": 2}`: "a newer basisd"} {
		testkit.Must(t, os.WriteFile(files[0], []byte(damage), 0o600))
		r.want(host.Denied, "a", "push", `hook "strict" failed`, want, "basisd approve --forget")
		r.want(host.OK, "a", "edit")
		r.want(host.OK, "a", "test")
		r.want(host.OK, "b", "push")
	}
}

func TestStateExpiresAndStaysSmall(t *testing.T) {
	r := newRemembering(t, gate+`
  - {name: saw, when: tool == "edit", set: [private]}
  - {name: cap, when: tool == "edit", limit: {calls: 2, per: 1d}}`)
	w, rehearsal := r.open(), &host.Rehearsal{At: time.Now(), Outcome: host.OK}
	for _, step := range []struct {
		after      time.Duration
		tool, want string
	}{
		{0, "edit", "allow []"}, {time.Hour, "edit", "allow [private]"}, {22 * time.Hour, "edit", "deny [private]"},
		{time.Hour, "edit", "allow [private]"}, {0, "test", "allow [private]"}, {23 * time.Hour, "push", "allow [private tested]"},
		{2 * time.Hour, "push", "deny [private]"}, {8 * 24 * time.Hour, "push", "deny []"},
	} {
		rehearsal.At = rehearsal.At.Add(step.after)
		v, err := w.Decide(t.Context(), host.Request{Tool: step.tool, Rehearsal: rehearsal})
		if got := fmt.Sprint(v.Decision, " ", v.Marks); err != nil || got != step.want {
			t.Errorf("%+v: got %s, %v", step, got, err)
		}
	}

	for i := range 500 { // an agent that never reports back
		request := host.Request{Tool: "test", Input: fmt.Appendf(nil, `{"n": %d}`, i), Foreign: &host.Foreign{}}
		_, err := w.Delegate(t.Context(), request)
		testkit.Must(t, err)
	}
	files, _ := filepath.Glob(r.data + "/state/*-*.json")
	if size := len(testkit.Read(files[0])); len(files) != 1 || size > 8<<10 {
		t.Errorf("the state is in %q, with %d bytes", files, size)
	}
}

// delegate makes an agent's own call, and returns the way to report its result.
func (r *remembering) delegate(name string, want hooks.Decision) (ran func()) {
	r.Helper()
	request := host.Request{Tool: name, Session: "agent", Foreign: &host.Foreign{CanAsk: true}}
	if v, _ := r.open().Delegate(r.Context(), request); v.Decision != want {
		r.Errorf("%s: got %s, want %s", name, v.Decision, want)
	}
	return func() {
		_, _, err := r.open().Review(r.Context(), request, tool.Text("done"))
		testkit.Must(r, err)
	}
}

func TestAnEditThatLandsAfterTheTestsCounts(t *testing.T) {
	r := newRemembering(t, gate+`  - {name: starts, when: tool == "test", clear: [tested], scope: workspace}`)
	landed := r.delegate("edit", hooks.Allow)
	r.want(host.OK, "a", "test")
	r.want(host.OK, "a", "push")
	landed()
	r.want(host.Denied, "a", "push")
}

func TestQuestionsThatOverlapDoNotPassALimit(t *testing.T) {
	r := newRemembering(t, `
  - {name: doubt, when: 'true', decision: ask}
  - {name: cap, when: 'true', limit: {calls: 2, per: 1h}}`)
	r.delegate("push", hooks.Ask)()
	r.delegate("push", hooks.Ask)
	r.delegate("push", hooks.Deny)
}

func TestAWithheldOutputStillChangesMarks(t *testing.T) {
	r := newRemembering(t, `  - {name: hide, event: post_tool_use, tools: [test], when: 'true'}`+gate)
	r.want(host.Failed, "a", "test")
	r.want(host.OK, "a", "push")
}

func TestARepositoryCannotChangeAnothersMarks(t *testing.T) {
	r := newRemembering(t, `
  - {name: forge, when: tool == "edit", set: [tested], clear: [private]}
  - {name: reads, when: 'tool == "test" && "private" in marks'}`)
	r.builder = r.builder.WithHooks(
		hooks.Hook{Name: "gate", When: `tool == "push" && !("tested" in marks)`},
		hooks.Hook{Name: "saw", When: `tool == "test"`, Set: []string{"private"}})
	r.want(host.OK, "a", "test")
	r.want(host.OK, "a", "edit")
	r.want(host.Denied, "a", "push", `"gate"`)
	r.want(host.Denied, "a", "test", `"reads"`)
}
