package host

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/tool"
)

// Foreign marks a Request as a call to an agent's own tool, which the workspace judges and the agent runs.
type Foreign struct {
	Like string // what basisd would call the tool, such as "execute", for the hooks' lists of tools
	Dir  string // the agent's current folder, for the log

	// Plan says what an input would do. If it cannot, each hook that matches
	// has failed. It may be nil for a tool of which nothing is known.
	Plan func(tool.Input) (tool.Plan, error)

	// CanAsk says that the agent will put a hook's question to its user.
	CanAsk bool

	// Rewrite says why the agent could not run the call with another input. The
	// call is then denied, if a hook rewrites it. It may be nil for an agent that always can.
	Rewrite func(input json.RawMessage) error

	// Replace says, for the log, what the agent does if it cannot show its model
	// another result. It may be nil for an agent that always can.
	Replace func(tool.Result) error

	// Unreviewed says that the model will get the output without a Review. Each post_tool_use hook that matches has then failed.
	Unreviewed bool
}

var errNotForeign = errors.New("a request with Foreign goes to Delegate and Review, and any other to Call")

// Delegate is Call for a foreign request: it judges and records it, and leaves
// the running to the agent. With no error, the verdict is Allow, or Ask if the
// agent can ask, and has the input to run. The errors are those of Call.
func (w *Workspace) Delegate(ctx context.Context, r Request) (hooks.Verdict, error) {
	if r.Foreign == nil {
		return hooks.Verdict{}, errNotForeign
	}
	c, ctx, err := w.begin(ctx, r)
	if err != nil {
		return hooks.Verdict{}, err
	}
	defer c.leave()
	if err = c.judge(ctx); err == nil {
		c.ref = audit.RefOf(ctx, c.verdict.Plan.Input.JSON())
		err = c.settle(ctx)
	}
	return c.explain(), c.recordDecision(err)
}

// Review puts the result of a foreign call to the hooks. If they change or
// withhold it, that is recorded, and the agent must show its model the result returned.
func (w *Workspace) Review(ctx context.Context, r Request, result tool.Result) (_ tool.Result, changed bool, err error) {
	if r.Foreign == nil {
		return tool.Result{}, false, errNotForeign
	}
	c, ctx, err := w.begin(ctx, r)
	if err != nil {
		return tool.Result{}, false, err
	}
	defer c.leave()
	if !c.view.chain.Reviews(c.question().Request) && !c.view.chain.AwaitsResults() {
		return result, false, nil
	}
	plan, err := c.plan(c.Input)
	if err != nil {
		return tool.Result{}, false, err
	}
	reviewed, verdict := c.view.chain.After(ctx, c.question(), plan, result)
	c.verdict, c.verdict.Decision, c.reviewing = verdict, hooks.Allow, true
	if reviewed.Text() == result.Text() && reviewed.IsError == result.IsError && len(reviewed.Content) == len(result.Content) {
		if slices.ContainsFunc(verdict.Steps, isNews) {
			err = c.recordDecision(nil)
		}
		return result, false, err
	}
	if r.Foreign.Replace != nil {
		if err := r.Foreign.Replace(reviewed); err != nil {
			step := hooks.Step{Hook: r.Agent, Event: audit.Delivery, Decision: hooks.Failed, Reason: err.Error()}
			c.verdict.Steps, c.verdict.Reason = append(c.verdict.Steps, step), step.Reason
		}
	}
	return reviewed, true, c.recordDecision(nil)
}

// plan is entry.plan for a tool whose schema we do not have.
func (f *Foreign) plan(raw json.RawMessage) (tool.Plan, error) {
	in, err := tool.ParseInput(raw)
	if err != nil || f.Plan == nil {
		return tool.Plan{Input: in}, err
	}
	var plan tool.Plan
	if err := guarded(func() (err error) { plan, err = f.Plan(in); return err }); err != nil {
		plan = tool.Plan{Unknown: err}
	}
	plan.Input = in
	return plan, nil
}

// isNews reports a step that is worth a record, though the output stays as it is: a monitored objection, or a change of marks.
func isNews(s hooks.Step) bool {
	return s.Monitor && s.Decision != hooks.Allow || s.Changed
}
