package loop_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

// dying is a store whose writer dies at its nth write, as a killed process does.
type dying struct {
	agent.Store
	left *atomic.Int32
}

type dyingDriver struct {
	agent.Driver
	left *atomic.Int32
}

func (s dying) Drive(ctx context.Context, id string) (agent.Driver, error) {
	d, err := s.Store.Drive(ctx, id)
	return dyingDriver{d, s.left}, err
}

func (d dyingDriver) Append(ctx context.Context, events ...agent.Event) error {
	if d.left.Add(-1) < 0 {
		return errors.New("dead")
	}
	return d.Driver.Append(ctx, events...)
}

func TestARunCanDieAtEveryWrite(t *testing.T) {
	for n, died := int32(1), true; died; n++ {
		ran, left := 0, new(atomic.Int32)
		r := newRig(t, "", scripted(func(_ context.Context, q model.Request) model.Reply {
			switch {
			case len(results(q)) > 0:
				return says("done")
			case q.Messages[0].Text == "go":
				return calls("effect", `spawn {"task": "help"}`, "effect")
			}
			return calls("effect")
		})).with("effect", func(context.Context) string { ran++; return "did it" })
		left.Store(n)
		r.store = dying{r.store, left}
		_, err := r.try(t.Context(), "go")
		died = err != nil
		heard, ranBefore := r.events, ran

		left.Store(1000)
		r.session, err = r.Resume(t.Context(), r.session.ID(), host.RunOptions{})
		must(t, err)
		r.send("go on", agent.OK)

		stored, open, started := r.stored(), map[string]int{}, 0
		equal(t, stored[:len(heard)], heard)
		for _, e := range stored {
			kind, stage, _ := strings.Cut(string(e.Type), "_")
			switch {
			case e.Outcome == "skipped":
			case stage == "started" || stage == "spawned":
				open[kind+e.CallID]++
			case stage == "finished" || stage == "completed":
				open[kind+e.CallID]--
			}
			if e.Type == agent.ToolStarted && e.Tool == "effect" {
				started++
			}
			if e.Outcome == "interrupted" {
				testkit.Contains(t, e.Output, "has not been repeated")
			}
		}
		for what, count := range open {
			if count != 0 {
				t.Errorf("dying at write %d: %s is left open", n+1, what)
			}
		}
		if ran != started || ranBefore > 0 && ran != ranBefore {
			t.Errorf("dying at write %d: %d calls ran before, %d in all, and %d are stored", n+1, ranBefore, ran, started)
		}
	}
}

func TestACallWhoseDriverDiedBeforeItWasAllowedNeverRan(t *testing.T) {
	const careful = "-- .basis/hooks.yaml --\n{schema: 1, hooks: [{name: careful, when: 'true', decision: ask}]}"
	for last, want := range map[agent.EventType]string{agent.PermissionRequested: "not run", agent.PermissionResolved: "may or may not"} {
		ran, left := false, new(atomic.Int32)
		r := newRig(t, careful, hosttest.Replying(calls("effect"), "done"))
		r.with("effect", func(context.Context) string { ran = true; return "did it" })
		left.Store(1000)
		r.store, r.onEvent = dying{r.store, left}, func(e agent.Event) {
			if e.Type == last {
				left.Store(0)
			}
		}
		r.prepare(host.RunOptions{Approver: func(context.Context, host.Approval) (bool, error) { return true, nil }})
		_, _ = r.try(t.Context(), "go")
		left.Store(1000)
		r.send("go on", agent.OK)
		testkit.Contains(t, results(r.last())[0], want)
		allowed := last == agent.PermissionResolved
		equal(t, []bool{ran, len(r.of(agent.Notice)) > 0}, []bool{allowed, allowed})
	}
}

func TestAConversationHasOneDriverAndSeesTheOthersWork(t *testing.T) {
	r := newRig(t, "", hosttest.Replying(calls("rival"), "one", "two", "three"))
	var rival agent.Session
	r.with("rival", func(ctx context.Context) string {
		rival, _ = r.Resume(ctx, r.session.ID(), host.RunOptions{})
		_, theirs := rival.Send(ctx, "me too", nil)
		_, ours := r.session.Send(ctx, "me too", nil)
		return fmt.Sprint(errors.Is(theirs, agent.ErrBusy), errors.Is(ours, agent.ErrBusy))
	}).send("go", agent.OK)
	equal(t, results(r.last()), []string{"true true"})

	_, err := rival.Send(t.Context(), "now me", nil)
	must(t, err)
	r.send("and me", agent.OK)
	equal(t, len(r.last().Messages), 7)
	_, err = r.try(t.Context(), " ")
	equal(t, errors.Is(err, agent.ErrNoPrompt), true)
}

func TestConversationsKeepTheirWorkspacesTag(t *testing.T) {
	r := newRig(t, "", hosttest.Replying("one", "two", "three"))
	shared, err := r.Runtime.WithProvider(r.Model).WithStore(r.store).Build()
	must(t, err)
	defer shared.Close()
	var ids []string
	var spaces []*host.Workspace
	for range 2 {
		w, err := host.NewWorkspaceBuilder(t.TempDir()).WithRuntime(shared).Open(t.Context())
		must(t, err)
		r.session, err = w.Prepare(host.RunOptions{})
		must(t, err)
		r.send("go", agent.OK)
		ids, spaces = append(ids, r.session.ID()), append(spaces, w)
	}
	r.session, err = spaces[0].Resume(t.Context(), ids[0], host.RunOptions{})
	must(t, err)
	r.send("more", agent.OK)
	for i, w := range spaces {
		list, err := r.store.(*sqlstore.Store).List(t.Context(), w.Root())
		must(t, err)
		equal(t, []any{len(list), list[0].ID}, []any{1, ids[i]})
	}
	_, err = spaces[1].Resume(t.Context(), ids[0], host.RunOptions{})
	_, elsewhere := errors.AsType[*agent.ElsewhereError](err)
	equal(t, elsewhere, true)
}

func TestARunThatIsPerformedAgainGoesOnAsTheSameRun(t *testing.T) {
	left := new(atomic.Int32)
	r := newRig(t, "", hosttest.Replying("lost", "whole"))
	r.store = dying{r.store, left}
	r.prepare(host.RunOptions{})
	for _, writes := range []int32{2, 1000, 1000} { // it dies after its first delta, finishes, and has nothing to do
		left.Store(writes)
		_, _ = r.session.(*loop.Session).Perform(t.Context(), loop.Order{RunID: "run", Prompt: "go"}, nil)
	}
	var story []string
	for _, e := range r.stored() {
		story = append(story, string(e.Type))
	}
	equal(t, strings.Join(story, " "), "run_started assistant_delta retry assistant_delta assistant_message usage run_finished")
}

// aged is a store whose events were all written an hour earlier.
type aged struct{ agent.Store }

func (s aged) Events(ctx context.Context, id string, after int64, limit int) ([]agent.Event, error) {
	events, err := s.Store.Events(ctx, id, after, limit)
	for i := range events {
		events[i].Time = events[i].Time.Add(-time.Hour)
	}
	return events, err
}

func TestARunThatIsTakenOverKeepsWhatItHasSpent(t *testing.T) {
	for bound, c := range map[agent.Bound]struct {
		budget agent.Budget
		calls  int
	}{
		agent.Deadline: {agent.Budget{Time: time.Hour, Steps: 9}, 2}, agent.ToolBudget: {agent.Budget{ToolCalls: 3}, 3},
		agent.MaxSteps: {agent.Budget{Steps: 3}, 3},
	} {
		ran, left := 0, new(atomic.Int32)
		r := newRig(t, "", scripted(func(context.Context, model.Request) model.Reply { return calls("effect") }))
		r.with("effect", func(context.Context) string {
			if ran++; ran == 2 {
				left.Store(0)
			}
			return "did it"
		})
		r.store = aged{dying{r.store, left}}
		options := host.RunOptions{Budget: c.budget}
		perform := func(s agent.Session) (agent.Report, error) {
			left.Store(1000)
			return s.(*loop.Session).Perform(t.Context(), loop.Order{RunID: "run", Prompt: "go"}, nil)
		}
		_, _ = perform(r.prepare(options).session)
		heir, err := r.Resume(t.Context(), r.session.ID(), options)
		must(t, err)
		report, err := perform(heir)
		equal(t, []any{report.StoppedBy, ran, err}, []any{bound, c.calls, nil})
	}
}
