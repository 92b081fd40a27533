package loop_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var says, calls = hosttest.Says, hosttest.Calls

var must = testkit.Must

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// rig is a real workspace and a real store, with a scripted model.
type rig struct {
	*hosttest.Bed
	*hosttest.Model
	t       *testing.T
	store   agent.Store
	session agent.Session
	events  []agent.Event
	onEvent func(agent.Event)
}

func newRig(t *testing.T, archive string, m *hosttest.Model) *rig {
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return &rig{Bed: hosttest.New(t, archive), Model: m, t: t, store: store}
}

func (r *rig) with(name string, fn func(context.Context) string) *rig {
	r.Builder = r.Builder.WithTool(tool.Func(name, "d",
		func(ctx context.Context, _ tool.Call, _ struct{}) (string, error) { return fn(ctx), nil }))
	return r
}

func (r *rig) prepare(o host.RunOptions) *rig {
	r.Builder = r.Builder.WithRuntimeBuilder(r.Runtime.WithProvider(r.Model).WithStore(r.store))
	var err error
	r.session, err = r.Open().Prepare(o)
	must(r.t, err)
	return r
}

func (r *rig) try(ctx context.Context, prompt string) (agent.Report, error) {
	if r.session == nil {
		r.prepare(host.RunOptions{})
	}
	return r.session.Send(ctx, prompt, func(e agent.Event) {
		if r.events = append(r.events, e); r.onEvent != nil {
			r.onEvent(e)
		}
	})
}

func (r *rig) send(prompt string, want agent.Status) agent.Report {
	r.t.Helper()
	report, err := r.try(r.t.Context(), prompt)
	if report.Status != want {
		r.t.Fatalf("the run ended %q, want %q: %v", report.Status, want, err)
	}
	return report
}

func (r *rig) stored() (events []agent.Event) {
	for e, err := range agent.Events(r.t.Context(), r.store, r.session.ID(), 0) {
		must(r.t, err)
		events = append(events, e)
	}
	return events
}

func (r *rig) of(kind agent.EventType) []agent.Event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e agent.Event) bool { return e.Type != kind })
}

func (r *rig) outcomes() (all []string) {
	for _, e := range r.of(agent.ToolCompleted) {
		all = append(all, e.Outcome)
	}
	return all
}

func (r *rig) last() model.Request { return r.Requests()[len(r.Requests())-1] }

func results(r model.Request) (texts []string) {
	for _, m := range r.Messages {
		if m.Role == model.Tool {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func offered(r model.Request) string {
	var names []string
	for _, spec := range r.Tools {
		names = append(names, spec.Name)
	}
	return strings.Join(names, " ")
}

func scripted(script func(context.Context, model.Request) model.Reply) *hosttest.Model {
	m := hosttest.Replying()
	m.Script = func(ctx context.Context, r model.Request) (model.Reply, error) { return script(ctx, r), ctx.Err() }
	return m
}
