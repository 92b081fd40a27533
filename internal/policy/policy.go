// Package policy puts calls to a workspace's hooks without running them: made-up
// ones, to test a policy, and logged ones, to see what a change to it would do.
package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
)

// Try judges a call as if an agent had made it at the workspace's root. Where
// the agent has a tool of that name, or the workspace has none, it is the agent's own.
func Try(ctx context.Context, w *host.Workspace, agent, name string, input json.RawMessage) (hooks.Verdict, error) {
	request := host.Request{Agent: agent, Tool: name, Input: input}
	known := slices.Contains(agents.Names, agent)
	own := foreign(agent, name, w.Root())
	if !known || own.Like == "" {
		verdict, err := w.Decide(ctx, request)
		if _, unknown := errors.AsType[*host.UnknownToolError](err); !unknown {
			return verdict, err
		}
		// Any other name may be a tool that we have not heard of, but these are slips, which would pass every rule.
		slip := slices.ContainsFunc(agents.ToolNames(), func(other string) bool { return strings.EqualFold(other, name) })
		switch {
		case slip && known:
			return verdict, fmt.Errorf("%w; %s's own are %s", err, agent, strings.Join(agents.ToolsOf(agent), ", "))
		case slip:
			return verdict, fmt.Errorf("%w; for an agent's own tool, name the agent: %s", err, strings.Join(agents.Names, ", "))
		case !known:
			return verdict, err
		}
	}
	request.Foreign = own
	return w.Decide(ctx, request)
}

func foreign(agent, name, dir string) *host.Foreign {
	like, plan := agents.Describe(agent, name, dir)
	return &host.Foreign{Like: like, Dir: dir, Plan: plan}
}

// Describe words a verdict: `deny by "guard": its reason`.
func Describe(v hooks.Verdict) string {
	switch {
	case v.Decision == hooks.Allow:
		return string(v.Decision)
	case v.Failed:
		return fmt.Sprintf("deny, because %q failed: %s", v.By, v.Reason)
	}
	return fmt.Sprintf("%s by %q: %s", v.Decision, v.By, v.Reason)
}
