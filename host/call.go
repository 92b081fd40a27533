package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/state"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/builtin"
	"github.com/basisd/basisd/internal/tracing"
	"github.com/basisd/basisd/tool"
)

// Request is one call.
type Request struct {
	Tool    string
	Input   json.RawMessage // a JSON object; an empty one, if nil
	Agent   string          // who is calling, for hooks and the log
	Session string          // the conversation that the call belongs to, for the log

	OnProgress func(tool.Progress) // may be nil
	Approver   Approver            // in place of the workspace's, for this call
	Foreign    *Foreign            // for a tool that is the agent's own
	Rehearsal  *Rehearsal          // for Decide and DecideOutput, in place of the workspace's marks and counts

	// A run's.
	id        string
	bundle    string
	runOffers func(ToolInfo) bool
	confirm   func(ToolInfo) bool
	relay     func(ctx context.Context, a Approval, wait func() (bool, error)) (bool, error) // tells of a question, and of its answer

	dry bool // it is only to be judged
}

// reaches reports whether the caller may know of a tool in the view.
func (r Request) reaches(e *entry) bool {
	if r.runOffers != nil {
		return r.runOffers(e.info)
	}
	return !e.runOnly
}

// Call validates a request, has the hooks judge it, records it and runs it.
//
// A tool that ran gives a result, marked IsError if it failed. Otherwise the
// error is an [*UnknownToolError], a [*tool.InputError], a [*DeniedError], a
// [*GuardError], [ErrClosed], or the context's, which leaves it open whether the tool had effects.
func (w *Workspace) Call(ctx context.Context, r Request) (tool.Result, error) {
	if r.Foreign != nil {
		return tool.Result{}, errNotForeign
	}
	c, ctx, err := w.begin(ctx, r)
	if err != nil {
		return tool.Result{}, err
	}
	defer c.leave()

	err = c.judge(ctx)
	if err == nil {
		err = c.settle(ctx)
	}
	if err = c.recordDecision(err); err != nil {
		c.conclude(OutcomeOf(tool.Result{}, err), nil)
		return tool.Result{}, err
	}
	result, review, err := c.execute(ctx)
	c.recordOutcome(result, review, err)
	c.conclude(OutcomeOf(result, err), review.Steps)
	return result, err
}

func (c *call) conclude(outcome Outcome, after []hooks.Step) {
	noteOutcome(c.span, outcome)
	c.observe(outcome, after)
}

// Decide is the first half of Call: it says what the hooks make of a request,
// and neither asks the approver, nor records it, nor runs it.
func (w *Workspace) Decide(ctx context.Context, r Request) (hooks.Verdict, error) {
	r.dry = true
	c, ctx, err := w.begin(ctx, r)
	if err != nil {
		return hooks.Verdict{}, err
	}
	defer c.leave()
	if err = c.judge(ctx); err == nil {
		c.rehearse(ctx)
	}
	return c.explain(), err
}

// DecideOutput is Decide for the second half: it says what a caller would get, had the request run and given a result.
func (w *Workspace) DecideOutput(ctx context.Context, r Request, result tool.Result) (tool.Result, hooks.Verdict, error) {
	r.dry = true
	c, ctx, err := w.begin(ctx, r)
	if err != nil {
		return tool.Result{}, hooks.Verdict{}, err
	}
	defer c.leave()
	if c.entry == nil && c.Foreign == nil {
		return tool.Result{}, hooks.Verdict{}, c.unknown()
	}
	plan, err := c.plan(c.Input)
	if err != nil {
		return tool.Result{}, hooks.Verdict{}, err
	}
	result, c.verdict = c.view.chain.After(ctx, c.question(), plan, result)
	return result, c.explain(), context.Cause(ctx)
}

// call is one request on its way through the pipeline.
type call struct {
	Request
	w       *Workspace
	runtime *Runtime
	view    *view
	release func()
	span    tracing.Span
	began   time.Time
	entry   *entry // nil if the tool is unknown
	verdict chain.Verdict
	draft   *audit.Draft // takes the record in place of the log; may be nil

	planned    tool.Input // as the first hook saw it
	notStarted bool       // it was allowed, and never reached the tool's program

	approval  *audit.Approval // the answer to its last question, if that got one
	ref       string          // what the agent's report will name
	reviewing bool            // it is only the output of a call that has its record
}

// begin resolves the name. The call then keeps one view, and so one policy, to its end.
func (w *Workspace) begin(ctx context.Context, r Request) (*call, context.Context, error) {
	began := time.Now()
	if v, err := w.catalog.current(); err == nil && r.Foreign == nil {
		w.catalog.resolve(ctx, v, r.Tool)
	}
	v, ctx, leave, err := w.catalog.enter(ctx, r.Tool)
	if err != nil {
		return nil, nil, err
	}
	c := &call{Request: r, w: w, runtime: w.loader.runtime, view: v, release: leave, began: began, draft: audit.DraftOf(ctx)}
	if w.loader.copy != nil {
		c.Session = w.loader.copy.Session
	}
	if c.id == "" {
		c.id = ident.New()
	}
	if e := v.toolsFor(r.bundle, w.loader.offers)[r.Tool]; e != nil && r.reaches(e) {
		c.entry = e
	}
	return c, c.startSpan(ctx), nil
}

func (c *call) leave() {
	c.endSpan()
	c.release()
}

// judge leaves the chain's word in c.verdict. An error means that there is none.
func (c *call) judge(ctx context.Context) error {
	if c.entry == nil && c.Foreign == nil {
		return cmp.Or(context.Cause(ctx), c.unknown()) // it may have ended before a plugin could say
	}
	planned, err := c.plan(c.Input)
	if err != nil {
		return err
	}
	c.planned = planned.Input
	c.verdict = c.view.chain.Before(ctx, c.question(), planned, c.plan)
	if c.verdict.Reason != "" {
		c.verdict.Reason = c.masker()(c.verdict.Reason)
	}
	return context.Cause(ctx)
}

func (c *call) plan(input json.RawMessage) (tool.Plan, error) {
	if c.Foreign != nil {
		return c.Foreign.plan(input)
	}
	return c.entry.plan(input)
}

func (c *call) question() chain.Request {
	r := chain.Request{
		Request: hooks.Request{Workspace: c.w.Root(), Agent: c.Agent, Session: c.Session, CallID: c.id, Tool: c.Tool, DryRun: c.dry},
		Copy:    c.w.loader.site.Copy, Store: c.w.loader.state, Answers: c.w.loader.answers,
	}
	if c.dry && c.Rehearsal != nil {
		r.Store, r.At = &c.Rehearsal.state, c.Rehearsal.At
	} else if c.dry {
		r.Store = state.ReadOnly{Store: r.Store}
	}
	if f := c.Foreign; f != nil {
		r.Foreign, r.Like, r.Dir, r.Rewrite, r.Unreviewed = true, f.Like, f.Dir, f.Rewrite, f.Unreviewed
	} else if c.entry != nil {
		r.Like = c.entry.alias
	}
	return r
}

func (c *call) explain() hooks.Verdict { return c.verdict.Explain(c.question(), c.masker()) }

func (c *call) masker() func(string) string { return c.view.chain.Masker(c.question().Request) }

// Mask returns text, or JSON, about a request as the audit log would keep it: without the secrets that the hooks redact.
func (w *Workspace) Mask(r Request, text string) (string, error) {
	v, err := w.catalog.current()
	if err != nil {
		return "", err
	}
	c := call{Request: r, w: w, view: v, entry: v.tools[r.Tool]}
	return c.masker()(text), nil
}

// unknown builds its hint from this view alone, so that the message gives nothing hidden away.
func (c *call) unknown() error {
	e := &UnknownToolError{Name: c.Tool, hint: c.whyWithheld()}
	if e.hint != "" {
		return e
	}
	e.Hidden = c.view.tools[c.Tool] != nil || slices.Contains(c.view.hidden, c.Tool) || c.runtime.ledger.Holds(c.Tool)
	sources := c.view.sources.mayHave(c.Tool)
	for _, s := range sources {
		if _, err := c.w.catalog.report(s); err != nil {
			e.hint += fmt.Sprintf("; %s is not running: %v", s.Program(), err)
		}
	}
	if c.w.refusal.Load() != nil {
		e.hint += "; the last edit to the workspace's files was refused, as the server's log explains"
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(c.view.tools)), func(name string) bool { return !c.reaches(c.view.tools[name]) })
	if server, _, _ := bridge.SplitName(c.Tool); server != "" { // another server's tool is no stand-in, unless the slip is in its name
		known = slices.DeleteFunc(known, func(name string) bool {
			other, _, _ := bridge.SplitName(name)
			return other != server && (len(sources) > 0 || spell.Closest(server, []string{other}) == "")
		})
	}
	if meant := spell.Closest(c.Tool, known); meant != "" {
		e.hint += fmt.Sprintf("; did you mean %q?", meant)
	}
	return e
}

// settle gets leave to run, and has the hooks remember the call. That can fail, if another has meanwhile used up a limit.
func (c *call) settle(ctx context.Context) error {
	for {
		if agentAsks := c.Foreign != nil && c.Foreign.CanAsk && c.verdict.Decision == hooks.Ask; !agentAsks {
			if err := c.permit(ctx); err != nil {
				return err
			}
		}
		if c.confirm = nil; c.view.chain.Commit(ctx, &c.verdict) {
			return nil
		}
	}
}

// permit turns the verdict into leave to run, or the reason why not.
func (c *call) permit(ctx context.Context) error {
	event := approvalEvent
	if v := &c.verdict; v.Decision == hooks.Allow && v.GrantedBy == "" && c.confirm != nil && c.confirm(c.entry.info) {
		event, v.Decision, v.By, v.Reason = confirmationEvent, hooks.Ask, "", "the user confirms each call of this kind"
	}
	asked := c.verdict.Decision == hooks.Ask
	if asked {
		if err := c.recordWaiting(); err != nil {
			return err
		}
		asking, span := tracing.Start(ctx, tracing.Approval, "")
		c.approve(asking, event)
		span.Text("basisd.decision", string(c.verdict.Decision))
		span.End()
	}
	switch v := c.verdict; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case v.Decision == hooks.Allow:
		return nil
	case v.Failed:
		return &GuardError{v.By, v.Reason, asked}
	default:
		return &DeniedError{v.By, v.Reason}
	}
}

func (c *call) execute(ctx context.Context) (tool.Result, chain.Verdict, error) {
	onProgress := c.OnProgress
	switch {
	case onProgress == nil:
	case c.view.chain.Replaces(c.question().Request):
		// A post hook never sees progress, so its text could carry what the hook would redact.
		onProgress = func(p tool.Progress) { c.OnProgress(tool.Progress{Done: p.Done, Total: p.Total}) }
	default:
		onProgress = func(p tool.Progress) {
			p.Message = c.masker()(p.Message)
			c.OnProgress(p)
		}
	}
	running, span := tracing.Start(ctx, tracing.Tool, c.Tool)
	if c.entry.bridged() {
		running = bridge.Masking(running, c.masker)
	}
	result, failure := c.entry.run(builtin.In(running, &c.view.place), tool.Call{
		ID: c.id, Workspace: c.w.Root(), Agent: c.Agent, Input: c.verdict.Plan.Input.JSON(), OnProgress: onProgress,
	})
	c.notStarted = errors.Is(failure, child.ErrNotStarted)
	if p := c.entry.program; p.Kind != "" && ctx.Err() == nil {
		if redacted := c.w.loader.site.Copy.Redact(p, failure); errors.Is(redacted, launch.ErrWithheld) {
			c.runtime.log.Warn("an operator's tool failed", "tool", c.Tool, "session", c.Session, "error", failure)
			failure = fmt.Errorf("%s failed; the call may have had effects, and was not repeated: %w", p, redacted)
			if c.notStarted {
				failure = fmt.Errorf("%s failed to start: %w", p, redacted)
			}
		}
	}
	if failure != nil {
		result = tool.Errorf("%v", failure)
	}
	if result.IsError && ctx.Err() != nil {
		noteOutcome(span, Interrupted)
		span.End()
		if errors.Is(failure, child.ErrNoTurn) { // it wraps the context's error
			return tool.Result{}, chain.Verdict{Reason: failure.Error()}, failure
		}
		return tool.Result{}, chain.Verdict{}, context.Cause(ctx)
	}
	noteOutcome(span, OutcomeOf(result, nil))
	span.End()
	result, review := c.view.chain.After(ctx, c.question(), c.verdict.Plan, result)
	if failure != nil && len(review.Steps) == 0 { // else the log might keep what a hook redacted
		review.Reason = failure.Error()
	}
	if c.entry.bridged() {
		result = c.w.loader.hub.Outward(ctx, c.entry.tool, result)
	}
	return result, review, nil
}
