package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/child"
	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/rawjson"
)

// claude asks a program that was written as a Claude Code hook.
type claude struct{ command }

func (c claude) ask(ctx context.Context, r Request) (Answer, error) {
	r.Dir = cmp.Or(r.Dir, r.Workspace)
	views, err := agents.Call{Agent: r.Agent, Tool: r.Tool, Like: r.Like, Foreign: r.Foreign, Input: r.Input, Root: r.Dir}.AsClaude()
	if err != nil {
		return Answer{}, fmt.Errorf("it cannot be shown this call: %w", err)
	}
	answer := Answer{Decision: Allow}
	for _, view := range views {
		a, err := c.askAbout(ctx, r, view)
		if err != nil || a.Decision == Deny {
			return a, err
		}
		if a.Decision != Allow && answer.Decision != Ask {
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

func (c claude) askAbout(ctx context.Context, r Request, view agents.View) (Answer, error) {
	out, secrets, err := c.run(ctx, claudeRequest(r, view), "CLAUDE_PROJECT_DIR="+c.site.RootOf(c.program))
	if err != nil {
		return Answer{}, err
	}
	reply, err := claudeReply(out, secrets)
	a := Answer{Decision: Decision(reply.Decision), Reason: secrets.Hide(reply.Reason), secrets: secrets}
	switch {
	case err != nil || a.Decision == Deny:
	case r.Event == PreToolUse && reply.Output != nil, r.Event == PostToolUse && reply.Input != nil:
		err = errors.New("answered with a change that belongs to the other event")
	case reply.Input != nil:
		if a.Decision != Ask {
			a.Decision = Modify
		}
		if a.Input, err = view.Restore(reply.Input); err != nil {
			err = objection{errors.New(secrets.Hide(err.Error()))}
		}
	case a.Decision == Ask:
	case reply.Output != nil:
		a.Decision, a.Output = Replace, view.Output(reply.Output)
	default:
		a.Decision = Allow
	}
	return a, err
}

func claudeRequest(r Request, view agents.View) []byte {
	request := map[string]any{
		"hook_event_name": "PreToolUse", "session_id": r.Session, "transcript_path": "", "cwd": r.Dir, "permission_mode": "default",
		"tool_name": view.Tool, "tool_input": view.Input, "tool_use_id": r.CallID,
	}
	if r.Event == PostToolUse {
		request["hook_event_name"], request["tool_response"] = "PostToolUse", view.Response(r.Output)
	}
	return append(rawjson.Must(request), '\n')
}

// claudeReply weighs how the program ended against what it printed.
func claudeReply(out child.Output, secrets child.Secrets) (agents.Reply, error) {
	if out.ExitCode == 2 && !out.Stopped {
		return agents.Reply{Decision: string(Deny), Reason: strings.TrimSpace(out.Stderr.String())}, nil
	}
	reply, err := agents.ReadReply(out.Stdout.Data)
	switch {
	case out.Stopped, out.ExitCode > 128, !out.OK() && reply.Decision == "": // past 128, a signal ended it
		return agents.Reply{}, &failure{out.Ending, secrets.Quote(out.Stderr.Data)}
	case err != nil:
		return agents.Reply{}, &failure{err.Error(), secrets.Quote(out.Stdout.Data)}
	}
	return reply, nil
}

var projectDir = regexp.MustCompile(`^\$(CLAUDE_PROJECT_DIR\b|\{CLAUDE_PROJECT_DIR\})`)

// fromClaude reads an entry as it would be copied from Claude Code's settings, with that agent's names for tools and for the root.
func (h Hook) fromClaude(origin conf.Origin) Hook {
	h.Tools, h.Command = agents.FromClaude(h.Tools), slices.Clone(h.Command)
	for i, word := range h.Command {
		if origin.Scope != conf.Supplied { // where variables are not expanded
			h.Command[i] = projectDir.ReplaceAllLiteralString(word, "${BASIS_WORKDIR}")
		}
	}
	return h
}
