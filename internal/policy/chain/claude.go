package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// claude asks a program that was written as a Claude Code hook.
type claude struct{ command }

func (c claude) ask(ctx context.Context, r Request) (reply, error) {
	r.Dir = cmp.Or(r.Dir, r.Workspace)
	views, err := agents.Call{Agent: r.Agent, Tool: r.Tool, Like: r.Like, Foreign: r.Foreign, Input: r.Input, Root: r.Dir}.AsClaude()
	if err != nil {
		return reply{}, fmt.Errorf("it cannot be shown this call: %w", err)
	}
	answer := reply{Answer: hooks.Answer{Decision: hooks.Allow}}
	for _, view := range views {
		a, err := c.askAbout(ctx, r, view)
		if err != nil || a.Decision == hooks.Deny {
			return a, err
		}
		if a.Decision != hooks.Allow && answer.Decision != hooks.Ask {
			answer.Decision, answer.Reason = a.Decision, a.Reason
		}
		if a.Input != nil {
			answer.Input, answer.secrets = a.Input, a.secrets
		}
		if a.Output != nil {
			answer.Output, r.Output = a.Output, a.Output
		}
	}
	return answer, nil
}

func (c claude) askAbout(ctx context.Context, r Request, view agents.View) (reply, error) {
	out, secrets, err := c.run(ctx, claudeRequest(r, view), "CLAUDE_PROJECT_DIR="+c.site.RootOf(c.program))
	if err != nil {
		return reply{}, err
	}
	said, err := claudeReply(out, secrets)
	a := reply{Answer: hooks.Answer{Decision: hooks.Decision(said.Decision), Reason: secrets.Hide(said.Reason)}, secrets: secrets}
	switch {
	case err != nil || a.Decision == hooks.Deny:
	case r.Event == hooks.PreToolUse && said.Output != nil, r.Event == hooks.PostToolUse && said.Input != nil:
		err = errors.New("answered with a change that belongs to the other event")
	case said.Input != nil:
		if a.Decision != hooks.Ask {
			a.Decision = hooks.Modify
		}
		if a.Input, err = view.Restore(said.Input); err != nil {
			err = objection{errors.New(secrets.Hide(err.Error()))}
		}
	case a.Decision == hooks.Ask:
	case said.Output != nil:
		a.Decision, a.Output = hooks.Replace, view.Output(said.Output)
	default:
		a.Decision = hooks.Allow
	}
	return a, err
}

func claudeRequest(r Request, view agents.View) []byte {
	request := map[string]any{
		"hook_event_name": "PreToolUse", "session_id": r.Session, "transcript_path": "", "cwd": r.Dir, "permission_mode": "default",
		"tool_name": view.Tool, "tool_input": view.Input, "tool_use_id": r.CallID,
	}
	if r.Event == hooks.PostToolUse {
		request["hook_event_name"], request["tool_response"] = "PostToolUse", view.Response(r.Output)
	}
	return append(rawjson.Must(request), '\n')
}

// claudeReply weighs how the program ended against what it printed.
func claudeReply(out child.Output, secrets child.Secrets) (agents.Reply, error) {
	if out.ExitCode == 2 && !out.Stopped {
		return agents.Reply{Decision: string(hooks.Deny), Reason: strings.TrimSpace(out.Stderr.String())}, nil
	}
	said, err := agents.ReadReply(out.Stdout.Data)
	switch {
	case out.Stopped, out.ExitCode > 128, !out.OK() && said.Decision == "": // past 128, a signal ended it
		return agents.Reply{}, &failure{out.Ending, secrets.Quote(out.Stderr.Data)}
	case err != nil:
		return agents.Reply{}, &failure{err.Error(), secrets.Quote(out.Stdout.Data)}
	}
	return said, nil
}

var projectDir = regexp.MustCompile(`^\$(CLAUDE_PROJECT_DIR\b|\{CLAUDE_PROJECT_DIR\})`)

// fromClaude reads an entry as it would be copied from Claude Code's settings, with that agent's names for tools and for the root.
func fromClaude(h hooks.Hook, origin conf.Origin) hooks.Hook {
	h.Tools, h.Command = agents.FromClaude(h.Tools), slices.Clone(h.Command)
	for i, word := range h.Command {
		if origin.Scope != conf.Supplied { // where variables are not expanded
			h.Command[i] = projectDir.ReplaceAllLiteralString(word, "${BASIS_WORKDIR}")
		}
	}
	return h
}
