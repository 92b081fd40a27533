package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/guard"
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
	var standby bool
	c := &cobra.Command{
		Use:   "hook AGENT",
		Short: "Judge another agent's own tool call, as its hook",
		Long: `Reads an agent's hook request from stdin, puts the call or its output to the
workspace's hooks, logs it, and answers in that agent's format. AGENT is one of
` + strings.Join(agents.Names(), ", ") + `.
'basisd connect' sets an agent up to run this.

If basisd itself cannot answer, it exits with code 2, which blocks the call.`,
		Example:   `  echo '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}' | basisd hook claude`,
		ValidArgs: agents.Names(),
		Args:      oneAgent,
		RunE: func(c *cobra.Command, args []string) error {
			g := guard.Guard{Find: a.findForHook, Standby: standby, NoQuestions: a.approve != approvePrompt}
			configDir, _ := folders.Config()
			g.Options = fmt.Sprint(configDir, a.noDiscovery, a.trustAll, a.approve)
			if err := answerHook(c.Context(), g, agents.Find(args[0])); err != nil {
				return &exitError{exitBlocked, err.Error()}
			}
			return nil
		},
	}
	c.Flags().BoolVar(&standby, "standby", false, "do nothing unless this repository has been connected")
	return c
}

func oneAgent(_ *cobra.Command, args []string) error {
	if len(args) != 1 || agents.Find(args[0]) == nil {
		return fmt.Errorf("name one agent: %s", strings.Join(agents.Names(), ", "))
	}
	return nil
}

func answerHook(ctx context.Context, g guard.Guard, agent *agents.Agent) error {
	debug.SetGCPercent(800) // an agent waits on this process, which ends before a collection would repay its time
	ctx, cancel := context.WithTimeoutCause(ctx, hookDeadline, fmt.Errorf("no decision was reached within %s", hookDeadline))
	defer cancel()
	r, unread := readHookRequest(ctx, agent)

	done := make(chan agents.Ruling, 1)
	go func() { done <- g.Rule(ctx, r, unread) }()
	var ruling agents.Ruling
	select {
	case ruling = <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(hookGrace): // it is stuck where ctx does not reach
		}
	}
	if ctx.Err() != nil {
		ruling = guard.Failure(context.Cause(ctx))
	}
	answer, err := r.Answer(ruling)
	_, writeErr := os.Stdout.Write(answer)
	return errors.Join(err, writeErr)
}

// readHookRequest always returns a request. With an error, that is as much as could be made out.
func readHookRequest(ctx context.Context, agent *agents.Agent) (*agents.Request, error) {
	data, err := readStdin(ctx, maxHookRequest+1)
	if err != nil {
		err = fmt.Errorf("cannot read the request: %w", err)
	} else if len(data) > maxHookRequest {
		data, err = data[:maxHookRequest/4], fmt.Errorf("the request is past the limit of %d MiB", maxHookRequest>>20)
		discardStdin(ctx)
	}
	r, unread := agent.Read(data)
	return r, cmp.Or(err, unread)
}

// discardStdin reads on for a moment, since an agent that cannot finish writing its request may not wait for the answer.
func discardStdin(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	<-ctx.Done()
}

func (a *app) findForHook(dir string) (guard.Place, error) {
	if a.dir == "" && dir != "" {
		if err := os.Chdir(dir); err != nil {
			return guard.Place{}, fmt.Errorf("cannot find the agent's project: %w", err)
		}
	}
	root, err := a.findRoot()
	if err != nil {
		return guard.Place{}, err
	}
	p, err := a.quietPlaceAt(root)
	return guard.Place{Root: root, Builder: p.builder, Hooks: p.hooks}, err
}
