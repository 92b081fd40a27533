package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/internal/tracing"
	"github.com/basisd/basisd/roster"
)

const defaultTimeout = 5 * time.Second

// Remembered is the reason in the step of a hook that would have asked.
const Remembered = "a person has agreed already, in this session"

// Participant is one member of a chain: a checked Hook or Interceptor.
type Participant struct {
	name      string
	event     hooks.Event
	patterns  []string
	tools     roster.Roster
	timeout   time.Duration
	failOpen  bool
	monitor   bool
	grants    bool
	instead   string
	remembers bool
	digest    string
	site      launch.Site
	program   launch.Program
	asker     asker
}

func (p *Participant) String() string { return fmt.Sprintf("hook %q", p.name) }

// Program returns what the participant would start.
func (p *Participant) Program() launch.Program { return p.program }

// Site returns where it would start it.
func (p *Participant) Site() launch.Site { return p.site }

func (p *Participant) matches(event hooks.Event, r hooks.Request) bool {
	offers := func(name string) bool { return name != "" && p.tools.Offers(name) }
	return (p.event == event || p.redacts()) &&
		(p.tools.Offers(r.Tool) || offers(r.Like) || r.Foreign && offers(agents.AlsoLike(r.Agent, r.Tool, event == hooks.PostToolUse)))
}

func (p *Participant) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, p.timeout, child.TimeoutError(p.timeout))
}

// Unmatched reports a pattern in the participant's tools that fits none of the
// names. incomplete says that there may be tools whose names are not yet known.
func (p *Participant) Unmatched(names []string, incomplete bool) error {
	if p.patterns != nil && len(p.patterns) == 0 {
		return errors.New("its list of tools is empty, so it is never asked: remove the list to cover every tool")
	}
	for _, pattern := range p.patterns {
		if meant := bridgedMeant(pattern); meant != pattern && !slices.Contains(p.patterns, meant) {
			return fmt.Errorf("%q matches no tool: hooks know that as %q", pattern, meant)
		}
		switch like := agents.Like(pattern); {
		case like == "" || slices.Contains(names, pattern) || slices.Contains(p.patterns, like):
		case slices.Contains(agents.ToolNames(), pattern):
			return fmt.Errorf("%q is only some agents' name for that tool: %q covers it in all of them", pattern, like)
		default:
			return fmt.Errorf("%q matches no tool: %q covers that kind in every agent", pattern, like)
		}
	}
	ours, names := names, slices.Concat(names, agents.ToolNames())
	for _, pattern := range p.patterns {
		// An agent may reach an MCP server by itself, so its tools need not be ours.
		if strings.HasPrefix(pattern, "mcp__") || slices.Contains(names, pattern) ||
			slices.ContainsFunc(names, roster.Only(pattern).Offers) {
			continue
		}
		message := fmt.Sprintf("%q matches no tool", pattern)
		if incomplete {
			message += ", unless a plugin provides one"
		}
		if meant := spell.Closest(pattern, names); meant != "" {
			if !slices.Contains(ours, meant) {
				meant = cmp.Or(agents.Like(meant), meant) // one agent's name would leave the others' tools unguarded
			}
			message += fmt.Sprintf("; did you mean %q?", meant)
		}
		return errors.New(message)
	}
	return nil
}

// bridgedMeant mends a pattern for a whole MCP server, or for its reads or prompts. It returns any other as it is.
// With an underscore, as in resources_list, the name may well be a tool's.
func bridgedMeant(pattern string) string {
	rest, bridged := strings.CutPrefix(pattern, "mcp__")
	server, name, hasName := strings.Cut(rest, "__")
	if !bridged || !hasName && strings.ContainsAny(rest, "*?[") {
		return pattern
	} else if !hasName {
		return pattern + "__*"
	}
	i := strings.IndexAny(name, "-/.:")
	if i < 0 || name[i:] == "-*" {
		return pattern
	}
	methods := map[string]string{
		"resource read": "resources.read", "resource get": "resources.read", "resource list": "resources.list",
		"resource *": "resources.*", "prompt get": "prompts.get", "prompt read": "prompts.get", "prompt *": "prompts.*",
	}
	return "mcp__" + server + "__" + cmp.Or(methods[strings.ToLower(strings.TrimSuffix(name[:i], "s")+" "+name[i+1:])], name)
}

// CheckInstead reports an "instead" that is none of the names, nor an agent's own tool, nor one that may yet come.
func (p *Participant) CheckInstead(names []string, mayCome func(name string) bool) error {
	if p.instead == "" || slices.Contains(names, p.instead) || slices.Contains(agents.ToolNames(), p.instead) || mayCome(p.instead) {
		return nil
	}
	return fmt.Errorf(`its "instead" is %.64q, and there is no such tool: %s`, p.instead, spell.Hint(p.instead, names))
}

// consult asks the participant. The step has its answer, and the reply what is to come of that.
func (p *Participant) consult(ctx context.Context, r Request) (reply, hooks.Step) {
	a, step := p.hear(ctx, r)
	if a.Decision == hooks.Ask && p.remembers && r.state != nil && r.state.Approved(p.approvalKey(step.Hook)) {
		if a.Decision = hooks.Allow; given(a.Input) {
			a.Decision = hooks.Modify
		}
		step.Decision, step.Reason, step.Rule = a.Decision, Remembered, false
	}
	if step.Monitor = p.monitor; p.monitor {
		if a.change != nil { // it goes on counting, to show when its limit would be reached
			a.change = new(*a.change)
			a.change.Set, a.change.Clear = nil, nil
		}
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}, change: a.change}, step
	}
	return a, step
}

// hear asks the participant. When it fails, the step says so, and the answer is what its failure policy gives.
func (p *Participant) hear(ctx context.Context, r Request) (reply, hooks.Step) {
	start := time.Now()
	ctx, span := tracing.Start(ctx, tracing.Hook, p.name)
	defer span.End()
	span.Text("basisd.hook.name", p.name)
	span.Text("basisd.hook.event", string(r.Event))
	span.Flag("basisd.hook.recheck", r.Recheck)
	a, err := p.answer(ctx, r)
	step := hooks.Step{Hook: p.name, Event: r.Event, Recheck: r.Recheck, Rule: p.isRule(), Duration: time.Since(start)}
	if err == nil {
		if a.rule != "" {
			step.Hook += "/" + a.rule
		}
		if p.instead != "" && (a.Decision == hooks.Deny || a.Decision == hooks.Ask) {
			a.Reason = strings.TrimSpace(fmt.Sprintf("%s Use the tool %q instead.", a.Reason, p.instead))
		}
		step.Decision, step.Reason = a.Decision, a.Reason
		span.Text("basisd.decision", string(a.Decision))
		return a, step
	}

	step.Decision, step.Reason = hooks.Failed, p.describe(err, r.Event)
	if errors.Is(r.Copy.Redact(p.program, err), launch.ErrWithheld) {
		p.site.Log.Warn("an operator's hook failed", "hook", p.name, "session", r.Session, "error", step.Reason)
		step.Reason = launch.ErrWithheld.Error()
	}
	span.Fail(string(hooks.Failed))
	// Nobody has agreed to the failure policy of an entry without consent.
	_, noConsent := errors.AsType[*launch.NoConsentError](err)
	_, objected := errors.AsType[objection](err)
	crowdedOut := errors.Is(err, child.ErrNoTurn) // or a flood of calls would get one past it
	if p.grants {                                 // without it, the agent only prompts as it would have
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, step
	}
	if p.failOpen && !noConsent && !objected && !crowdedOut && ctx.Err() == nil {
		p.site.Log.Warn("a hook failed, and its on_failure lets the call pass", "hook", p.name, "error", step.Reason)
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, step
	}
	return reply{Answer: hooks.Answer{Decision: hooks.Deny, Reason: step.Reason}}, step
}

func (p *Participant) answer(ctx context.Context, r Request) (reply, error) {
	if r.plan.Unknown != nil && !p.redacts() {
		return reply{}, fmt.Errorf("it cannot judge a request of an unknown shape: %w", r.plan.Unknown)
	}
	if p.program.Origin.Scope != conf.Workspace {
		r.Marks = r.trustedMarks
	} else if p.site.Root != r.Workspace {
		r.seenFrom(p.site.Root)
	}
	if p.grants && r.Action.Opaque {
		return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, nil
	}
	a, err := p.asker.ask(ctx, r)
	if err != nil {
		return reply{}, err
	}
	if p.grants && a.Decision == hooks.Grant {
		return a, p.mayGrant()
	}
	return a, a.check(r.Event)
}

// describe words a failure. After a call, a hook's own words may repeat the
// very output that it was to redact, so they are not passed on.
func (p *Participant) describe(err error, event hooks.Event) string {
	f, ok := errors.AsType[*failure](err)
	switch {
	case !ok || f.words == "":
		return err.Error()
	case event == hooks.PostToolUse:
		p.site.Log.Debug("what the failed hook printed", "hook", p.name, "text", f.words)
		return f.what + " (--log-level debug shows what it printed)"
	}
	return f.what + ": " + f.words
}

// failure is how a participant broke, apart from what it said as it did.
type failure struct{ what, words string }

func (f *failure) Error() string { return f.what }

// objection is a failure that denies whatever the policy: the participant did answer, and would not have the call run as it is.
type objection struct{ error }
