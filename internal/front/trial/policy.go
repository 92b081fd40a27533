// Package trial puts calls to a workspace's hooks without running them: made-up
// ones, to test a policy, and logged ones, to see what a change to it would do.
package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
)

// Try judges a call as if an agent had made it at the workspace's root. Where
// the agent has a tool of that name, or the workspace has none, it is the agent's own.
func Try(ctx context.Context, w *host.Workspace, agent, session, name string, input json.RawMessage) (hooks.Verdict, error) {
	return try(ctx, w, agent, name, input, func(ctx context.Context, r host.Request) (hooks.Verdict, error) {
		r.Session = session
		return w.Decide(ctx, r)
	})
}

type decider func(context.Context, host.Request) (hooks.Verdict, error)

func try(ctx context.Context, w *host.Workspace, agent, name string, input json.RawMessage, decide decider) (hooks.Verdict, error) {
	request := host.Request{Agent: agent, Tool: name, Input: input}
	a, own := agents.Find(agent), agents.Tool{}
	if a != nil {
		own = a.Describe(agents.Use{Tool: name, Input: input, Dir: w.Root()})
	}
	if !own.Known || own.Like == "" {
		verdict, err := decide(ctx, request)
		if _, unknown := errors.AsType[*host.UnknownToolError](err); !unknown {
			return verdict, err
		}
		// Any other name may be a tool that we have not heard of, but these are slips, which would pass every rule.
		switch slip := !own.Known && agents.Like(name) != ""; {
		case slip && a != nil:
			return verdict, fmt.Errorf("%w; %s's own are %s", err, agent, strings.Join(a.Tools(), ", "))
		case slip:
			return verdict, fmt.Errorf("%w; for an agent's own tool, name the agent: %s", err, strings.Join(agents.Names(), ", "))
		case a == nil:
			return verdict, err
		}
	}
	request.Foreign = Foreign(own, w.Root())
	return decide(ctx, request)
}

// Foreign describes an agent's own tool to a workspace. dir is the agent's current folder.
func Foreign(t agents.Tool, dir string) *host.Foreign {
	return &host.Foreign{Like: t.Like, Dir: dir, Plan: t.Plan, Rewrite: t.Rewrite, Unreviewed: t.Unreviewed}
}

// Describe words a verdict: `deny by "guard": its reason`.
func Describe(v hooks.Verdict) string {
	switch {
	case v.GrantedBy != "":
		return fmt.Sprintf("grant by %q", v.GrantedBy)
	case v.Decision == hooks.Allow:
		return string(v.Decision)
	case v.Failed:
		return fmt.Sprintf("deny, because %q failed: %s", v.By, v.Reason)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s by %q: %s", v.Decision, v.By, v.Reason), ": ")
}
