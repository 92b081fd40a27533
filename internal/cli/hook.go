package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/connect"
	"github.com/basisd/basisd/tool"
	"github.com/spf13/cobra"
)

const (
	// An agent lets the call run when its own deadline passes, so ours comes first.
	hookDeadline = 50 * time.Second
	hookGrace    = 4 * time.Second // to end the hooks and write the log

	maxHookRequest = 64 << 20 // an input, and an output that may hold images

	exitBlocked = 2 // the one code that every agent takes as a refusal
)

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook AGENT",
		Short: "Judge another agent's own tool call, as its hook",
		Long: `Reads an agent's hook request from stdin, puts the call or its output to the
workspace's hooks, logs it, and answers in that agent's format. AGENT is one of
` + strings.Join(agents.Names, ", ") + `. 'basisd connect' sets an agent up to run this.

If basisd itself cannot answer, it exits with code 2, which blocks the call.`,
		Example:   `  echo '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}' | basisd hook claude`,
		ValidArgs: agents.Names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(agents.Names, args[0]) {
				return fmt.Errorf("name one agent: %s", strings.Join(agents.Names, ", "))
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			if err := a.hook(c.Context(), args[0]); err != nil {
				return &exitError{exitBlocked, err.Error()}
			}
			return nil
		},
	}
}

func (a *app) hook(ctx context.Context, agent string) error {
	debug.SetGCPercent(800) // an agent waits on this process, which ends before a collection would repay its time
	ctx, cancel := context.WithTimeoutCause(ctx, hookDeadline, fmt.Errorf("no decision was reached within %s", hookDeadline))
	defer cancel()
	data, err := readStdin(ctx, maxHookRequest+1)
	if err != nil {
		return fmt.Errorf("cannot read the request: %w", err)
	}
	if len(data) > maxHookRequest {
		return fmt.Errorf("the request is past the limit of %d MiB", maxHookRequest>>20)
	}
	r, err := agents.ReadRequest(agent, data)
	if err != nil {
		return err
	}
	answer, err := inTime(ctx, func() ([]byte, error) { return a.answer(ctx, r) })
	if err != nil && r.After {
		// Once the call has run, the exit code alone does not hide its output from every agent.
		answer, _ = r.Replace(tool.Errorf("the tool ran, but its output is withheld because basisd failed: %v", err))
	}
	_, writeErr := os.Stdout.Write(answer)
	return errors.Join(err, writeErr)
}

// inTime returns soon after ctx ends, even if work is stuck where ctx does not reach.
func inTime(ctx context.Context, work func() ([]byte, error)) ([]byte, error) {
	var answer []byte
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return answer, err
		}
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(hookGrace):
		}
	}
	return nil, context.Cause(ctx)
}

func (a *app) answer(ctx context.Context, r *agents.Request) ([]byte, error) {
	// The search starts at the project, so that a cd does not change the policy.
	if a.dir == "" && r.Project != "" {
		if err := os.Chdir(r.Project); err != nil {
			return nil, fmt.Errorf("cannot find the agent's project: %w", err)
		}
	}
	p, err := a.here()
	if err != nil {
		return nil, err
	}
	if r.Server != "" && connect.Serves(r.Agent, p.root, r.Server) {
		return r.Pass(), nil // our server judges and logs it
	}
	request := host.Request{
		Tool: r.Tool, Input: r.Input, Agent: r.Agent, Session: r.Session,
		Foreign: &host.Foreign{Like: r.Like, Dir: r.Dir, Plan: r.Plan, CanAsk: r.CanAsk() && a.approve == approvePrompt},
	}
	w, err := p.builder.WithHooksOnly().Open(ctx)
	if err != nil {
		if !r.After {
			recordBlocked(ctx, p, request, err)
		}
		return nil, err
	}
	defer w.Close()
	if !r.After {
		return delegate(ctx, w, request, r)
	}
	result, changed, err := w.Review(ctx, request, r.Result())
	switch {
	case err != nil:
		return nil, err
	case changed:
		return r.Replace(result)
	}
	return r.Pass(), nil
}

// recordBlocked logs a call that broken files have blocked, by putting it to a policy that says only that.
func recordBlocked(ctx context.Context, p place, request host.Request, why error) {
	broken := hooks.Hook{Name: "broken files", When: "true", Reason: why.Error()}
	if w, err := p.builder.WithoutDiscovery().WithHooks(broken).Open(ctx); err == nil {
		_, _ = w.Delegate(ctx, request)
		_ = w.Close()
	}
}

func delegate(ctx context.Context, w *host.Workspace, request host.Request, r *agents.Request) ([]byte, error) {
	verdict, err := w.Delegate(ctx, request)
	if errors.Is(err, host.ErrDenied) && verdict.Decision == hooks.Deny {
		return r.Answer(agents.Ruling{Decision: string(hooks.Deny), Reason: err.Error()})
	}
	if err != nil {
		return nil, err
	}
	var ruling agents.Ruling
	if verdict.Decision == hooks.Ask {
		ruling = agents.Ruling{Decision: string(hooks.Ask), Reason: fmt.Sprintf("hook %q asks: %s", verdict.By, verdict.Reason)}
	}
	if slices.ContainsFunc(verdict.Steps, func(s hooks.Step) bool { return s.Input != nil }) {
		ruling.Input = verdict.Input
	}
	return r.Answer(ruling)
}
