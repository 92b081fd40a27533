package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/guard"
	"github.com/basisd/basisd/internal/front/handover"
	_ "github.com/basisd/basisd/internal/front/handover/alone" // acts as it is initialised
)

const (
	hookDeadline = handover.Deadline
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
			if err := answerHook(c.Context(), a.hookGuard(standby, handover.Left.Stalled), agents.Find(args[0])); err != nil {
				return &exitError{exitBlocked, err.Error()}
			}
			return nil
		},
	}
	c.Flags().BoolVar(&standby, "standby", false, "do nothing unless this repository has been connected")
	return c
}

func (a *app) hookGuard(standby, stalled bool) guard.Guard {
	g := guard.Guard{Find: a.findForHook, Standby: standby, Stalled: stalled, NoQuestions: a.approve != approvePrompt}
	configDir, _ := folders.Config()
	g.Options = fmt.Sprint(configDir, a.noDiscovery, a.trustAll, a.approve)
	return g
}

func oneAgent(_ *cobra.Command, args []string) error {
	if len(args) != 1 || agents.Find(args[0]) == nil {
		return fmt.Errorf("name one agent: %s", strings.Join(agents.Names(), ", "))
	}
	return nil
}

func answerHook(ctx context.Context, g guard.Guard, agent *agents.Agent) error {
	ctx, cancel := withHookDeadline(ctx, handover.Left.Began)
	defer cancel()
	r, unread := readHookRequest(ctx, agent)
	answer, err := r.Answer(awaitRuling(ctx, g, r, unread))
	_, writeErr := os.Stdout.Write(answer)
	return errors.Join(err, writeErr)
}

func withHookDeadline(ctx context.Context, began time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(ctx, began.Add(hookDeadline), fmt.Errorf("no decision was reached within %s", hookDeadline))
}

func awaitRuling(ctx context.Context, g guard.Guard, r *agents.Request, unread error) agents.Ruling {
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
	return unlessEnded(ctx, ruling)
}

func unlessEnded(ctx context.Context, ruling agents.Ruling) agents.Ruling {
	if ctx.Err() != nil {
		return guard.Failure(context.Cause(ctx))
	}
	return ruling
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
