package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/tracing"
	"github.com/basisd/basisd/tool"
)

// worker is one agent of a run: the conversation's own, or a subagent.
type worker struct {
	*Setup
	session string
	journal *journal

	name    string // as in Event.Agent
	depth   int
	bundle  Bundle // zero for none
	system  string
	offers  func(tool string) bool
	account *account
	history *history
	spawned atomic.Int32
	said    string
}

func (w *worker) record(events ...agent.Event) error {
	for i := range events {
		events[i].Agent = w.name
	}
	return w.journal.record(events...)
}

func (w *worker) list(ctx context.Context) []tool.Spec {
	specs := slices.DeleteFunc(w.Tools.List(ctx, w.bundle.Name), func(s tool.Spec) bool { return !w.offers(s.Name) })
	if len(specs) == 1 && specs[0].Name == ReadResultName { // it would have nothing to read, and some models take no tools
		return nil
	}
	if i := slices.IndexFunc(specs, func(s tool.Spec) bool { return s.Name == spawnName }); i >= 0 {
		specs[i].Description += w.spawnChoices()
	}
	return specs
}

// work goes round until there is an answer, and says how it ended.
func (w *worker) work(ctx context.Context) (agent.Report, error) {
	if limit := w.account.Time; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, w.account.began.Add(limit), agent.Deadline)
		defer cancel()
	}
	ctx, span := w.startSpan(ctx, tracing.Run, w.bundle.Name)
	w.history = w.journal.history(w.name)
	err := w.rounds(ctx)
	r := agent.Report{Status: agent.OK, Text: w.said, Usage: w.account.spent()}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch bound, bounded := errors.AsType[agent.Bound](err); {
	case bounded:
		r.Status, r.StoppedBy, err = agent.Stopped, bound, nil
	case err != nil && ctx.Err() != nil:
		r.Status = agent.Cancelled
	case err != nil:
		r.Status = agent.Failed
	}
	w.endRun(span, r)
	return r, err
}

func (w *worker) rounds(ctx context.Context) error {
	for ; ; w.account.steps++ {
		switch bound := w.account.exhausted(); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case bound != "":
			return bound
		case reached(w.account.steps, w.account.Steps):
			return agent.MaxSteps
		}
		if answered, err := w.round(ctx); answered || err != nil {
			return err
		}
	}
}

// round gets one reply, stores it, and runs its calls.
func (w *worker) round(ctx context.Context) (answered bool, err error) {
	tools := w.list(ctx)
	reply, err := w.nextReply(ctx, tools)
	if err != nil {
		return false, err
	}
	if reply.Stop == model.Refused {
		reply.Calls, reply.Native = nil, nil // they may be incomplete
	}
	calls := toolCalls(reply.Calls)
	said := agent.Event{Type: agent.AssistantMessage, Text: reply.Text, Calls: calls, Native: reply.Native}
	if err := w.record(said, w.charge(reply.Usage)); err != nil {
		return false, err
	}
	if reply.Text != "" {
		w.said = reply.Text
	}
	switch {
	case len(calls) > 0:
		return false, w.runCalls(ctx, calls, tools, reply.Stop == model.Length)
	case reply.Stop == model.Length:
		return false, agent.OutputLimit
	case reply.Stop == model.Refused:
		return false, refusal(reply)
	}
	return true, nil
}

func refusal(reply model.Reply) error {
	if reply.Refusal == "" {
		return agent.ErrRefused
	}
	return fmt.Errorf("%w: %s", agent.ErrRefused, reply.Refusal)
}

// nextReply asks the model, making room in its context first if that is due, or once if it turns out to be needed.
func (w *worker) nextReply(ctx context.Context, tools []tool.Spec) (model.Reply, error) {
	ask := func() (model.Reply, error) {
		return w.ask(ctx, w.request(tools), func(text string) { w.journal.delta(w.name, text) })
	}
	w.compactIfDue(ctx, tools)
	reply, err := ask()
	if overflowed(err) && !w.Compaction.Off {
		if failure := w.makeRoom(ctx, tools); failure != nil {
			return reply, errors.Join(err, failure)
		}
		return ask()
	}
	return reply, err
}

func (w *worker) request(tools []tool.Spec) model.Request {
	canRead := slices.ContainsFunc(tools, func(s tool.Spec) bool { return s.Name == ReadResultName })
	return model.Request{
		Model: w.Model, Effort: w.Effort, System: w.system, Tools: tools,
		Messages: w.history.view(w.Compaction.KeepResults, canRead), CacheKey: w.session + w.name,
	}
}

// charge counts a request's tokens, and returns the event that reports them.
func (w *worker) charge(u model.Usage) agent.Event {
	w.account.spend(u)
	return agent.Event{Type: agent.UsageReported, Usage: &u}
}
